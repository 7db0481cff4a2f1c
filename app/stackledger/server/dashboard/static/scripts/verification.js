// Asks whether the chain verifies, once the ledger's page is showing.

import { call } from "./api.js";
import { element } from "./elements.js";

const notice = document.getElementById("verification");

function say(tone, headline, ...lines) {
  notice.classList.add(tone);
  const paragraphs = [element("strong", headline), ...lines].map((line) => element("p", line));
  notice.replaceChildren(...paragraphs);
}

try {
  const { valid, head, faults } = await call("GET", notice.dataset.url);
  if (valid) {
    const hash = element("code", head.hash);
    say("good", "✓ The chain verifies", element("span", `Up to entry ${head.seq}, with hash `, hash));
  } else {
    const place = (fault) => (fault.seq === null ? "" : `Entry ${fault.seq}: `);
    say("problem", "✕ The chain does not verify", ...faults.map((f) => place(f) + f.message));
  }
} catch (error) {
  say("caution", "The chain could not be checked", error.message);
}
