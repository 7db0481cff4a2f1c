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
    showProblem(form, notice, error.members);
    offerRemedy(form, error.members);
  } finally {
    form.ariaBusy = "false";
  }
}

function showProblem(form, notice, { title, detail, status }) {
  // The service sets the names of fields in backticks.
  const pieces = detail.split("`").map((text, index) => (index % 2 ? mention(form, text) : text));
  const advice = status === 401 ? ["Reload the page to sign in again."] : pieces;
  notice.replaceChildren(element("strong", title), element("p", ...advice));
  notice.hidden = false;
  notice.scrollIntoView({ block: "nearest" });
}

// A field of this form goes by its label, and leads to the place where it is filled in.
function mention(form, name) {
  const field = form.querySelector(`.field > [name="${CSS.escape(name)}"]:enabled`);
  if (!field) return element("code", name);
  const link = element("button", field.previousElementSibling.textContent);
  link.type = "button";
  link.className = "plain mention";
  link.addEventListener("click", () => {
    const folded = field.closest("details");
    if (folded) folded.open = true;
    field.focus();
  });
  return link;
}

// Fields that only make sense as the answer to one refusal appear with it.
function offerRemedy(form, problem) {
  for (const remedy of form.querySelectorAll("[data-remedy-for]")) {
    if (!problem.remedies?.includes(remedy.dataset.remedyFor)) continue;
    remedy.hidden = remedy.disabled = false;
    for (const field of remedy.querySelectorAll("[data-from-problem]")) {
      field.value = problem[field.dataset.fromProblem].join(", ");
    }
  }
}
