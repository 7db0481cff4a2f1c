// What every form does while it waits, and when the service refuses.

import { Problem } from "./api.js";
import { element } from "./elements.js";

export async function submitting(form, send) {
  if (form.ariaBusy === "true") return;
  const notice = form.querySelector(".problem");
  notice.hidden = true;
  form.ariaBusy = "true";
  try {
    await send();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showProblem(notice, error.members);
    offerRemedy(form, error.members);
  } finally {
    form.ariaBusy = "false";
  }
}

function showProblem(notice, { title, detail, status }) {
  // The service sets the names of fields in backticks.
  const pieces = detail.split("`").map((text, index) => (index % 2 ? element("code", text) : text));
  const advice = status === 401 ? ["Reload the page to sign in again."] : pieces;
  notice.replaceChildren(element("strong", title), element("p", ...advice));
  notice.hidden = false;
  notice.scrollIntoView({ block: "nearest" });
}

// Fields that only make sense as the answer to one refusal appear with it.
function offerRemedy(form, problem) {
  for (const remedy of form.querySelectorAll("[data-remedy-for]")) {
    if (remedy.dataset.remedyFor !== problem.code) continue;
    remedy.hidden = remedy.disabled = false;
    for (const field of remedy.querySelectorAll("[data-from-problem]")) {
      field.value = problem[field.dataset.fromProblem].join(", ");
    }
  }
}
