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
    const watch = watching(form.querySelector("[data-progress]"));
    const sent = call(method, filled(url, path), method === "DELETE" ? undefined : body, watch);
    const answer = await sent.finally(() => watch?.hide());
    const section = form.closest("[data-live]");
    if (then) location.assign(filled(then, answer));
    else if (section) await refresh(section);
    else location.reload();
  });
});

function watching(line) {
  if (!line) return undefined;
  const controller = new AbortController();
  line.querySelector("button").onclick = () => controller.abort();
  return {
    signal: controller.signal,
    show(share) {
      line.querySelector("progress").value = share;
      line.hidden = false;
    },
    hide: () => (line.hidden = true),
  };
}
