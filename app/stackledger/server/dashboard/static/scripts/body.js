// A form's fields as a request. Empty fields are left out, so the service's defaults hold.

const READERS = {
  number: Number,
  flag: () => true,
  list: (text) => text.split(",").map((item) => item.trim()).filter(Boolean),
};

function* statedFields(form) {
  for (const field of form.querySelectorAll("input[name]:enabled, select[name]:enabled")) {
    const isUnticked = ["checkbox", "radio"].includes(field.type) && !field.checked;
    if (field.value === "" || isUnticked) continue;
    const read = READERS[field.dataset.as] ?? String;
    yield [field, field.type === "file" ? [...field.files] : read(field.value)];
  }
}

// `spend.reason` nests, and the ticked boxes of one name make a list.
export function jsonOf(form) {
  const path = {};
  const body = {};
  for (const [field, value] of statedFields(form)) {
    const keys = field.name.split(".");
    const key = keys.pop();
    const root = field.dataset.as === "path" ? path : body;
    const holder = keys.reduce((outer, name) => (outer[name] ??= {}), root);
    if (field.type === "checkbox" && !field.dataset.as) (holder[key] ??= []).push(value);
    else holder[key] = value;
  }
  return { path, body };
}

export function multipartOf(form) {
  const parts = new FormData();
  for (const [field, value] of statedFields(form)) {
    for (const item of [value].flat()) parts.append(field.name, item);
  }
  return parts;
}

export function filled(address, values) {
  return address.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name]));
}
