// Buttons that ask something of the browser, not of the service.

async function copy(button) {
  const code = button.closest("figure").querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that is not on https or localhost.
    button.textContent = "Selected: now copy it";
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-back]")) history.back();
});
