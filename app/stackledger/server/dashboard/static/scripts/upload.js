// Uploading in two steps: a dry run shows how the files are read, and only then can they be stored.

import { call } from "./api.js";
import { filled, multipartOf } from "./body.js";
import { element } from "./elements.js";
import { submitting } from "./submission.js";

const MARKS = new Map([[",", "comma"], [".", "point"], [";", "semicolon"], ["\t", "tab"], [" ", "space"]]);

const form = document.getElementById("upload");
const reading = document.getElementById("reading");
const files = form.querySelector("[type=file]");
let edits = 0;

form.addEventListener("input", () => {
  edits += 1;
  reading.hidden = true;
});

// Anywhere on the page, or a near miss would make the browser open the file.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  files.files = event.dataTransfer.files;
  files.dispatchEvent(new Event("input", { bubbles: true }));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submitting(form, async () => {
    const isDryRun = event.submitter.name === "dry_run";
    const editsWhenSent = edits;
    const parts = multipartOf(form);
    parts.set("dry_run", isDryRun);
    if (!parts.has("name")) parts.set("name", files.files[0].name.slice(0, 200));
    const matrix = await call("POST", form.dataset.url, parts);
    if (!isDryRun) location.assign(filled(form.dataset.then, matrix));
    else if (edits === editsWhenSent) show(matrix);
  });
});

function show({ n_rows, unit, models, role, ids, reading: { files: read, ...columns } }) {
  const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  reading.querySelector("h2").textContent =
    `Read as a ${role} set of ${count(n_rows, unit)} and ${count(models.length, "model")}`;
  const facts = [
    ...stated({ ...columns, ids: ids.length ? ids : "none, so overlaps are found by value alone" }),
    ...read.map(({ name, ...file }) => ["file", [name, ...stated(file).map((f) => f.join(" "))].join(" · ")]),
  ];
  const terms = facts.flatMap(([term, text]) => [element("dt", term), element("dd", text)]);
  reading.querySelector("dl").replaceChildren(...terms);
  reading.hidden = false;
  reading.focus();
}

function stated(facts) {
  return Object.entries(facts)
    .filter(([, value]) => value && value.length !== 0)
    .map(([key, value]) => [key.replaceAll("_", " "), MARKS.get(value) ?? [value].flat().join(", ")]);
}
