// Follows the analyses that are running, and draws each one when it ends.

import { call } from "./api.js";
import { refresh } from "./live.js";

const PAUSE_MS = 500;

async function follow(bar) {
  const section = bar.closest("[data-live]");
  const status = section.querySelector("[data-status]");
  try {
    const analysis = await call("GET", bar.dataset.analysis);
    if (analysis.finished_at) return await refresh(section);
    bar.value = analysis.progress;
    const percent = Math.round(100 * analysis.progress);
    status.textContent = analysis.status === "queued" ? "Queued" : `Running, ${percent}%`;
  } catch (error) {
    // An analysis outlives a restart of the service, so keep asking.
    status.textContent = error.members?.title ?? "The service did not answer";
  }
}

async function followAll() {
  await Promise.all([...document.querySelectorAll("[data-analysis]")].map(follow));
  setTimeout(followAll, PAUSE_MS);
}

followAll();
