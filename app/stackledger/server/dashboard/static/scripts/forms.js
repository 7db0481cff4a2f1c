// Sends each form that has `data-method` to the API as JSON.

import { call } from "./api.js";
import { filled, jsonOf } from "./body.js";
import { refresh } from "./live.js";
import { submitting } from "./submission.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { method, url, then } = form.dataset;
  if (!method) return;
  event.preventDefault();
  submitting(form, async () => {
    const { path, body } = jsonOf(form);
    const answer = await call(method, filled(url, path), method === "DELETE" ? undefined : body);
    const section = form.closest("[data-live]");
    if (then) location.assign(filled(then, answer));
    else if (section) await refresh(section);
    else location.reload();
  });
});
