// Redraws a section from the server, leaving the scroll position and the other forms alone.

export async function refresh(changed) {
  // `data-live` may name another section that shows the same result.
  const ids = [changed.id, changed.dataset.live].filter(Boolean);
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ids) {
    const stale = document.getElementById(id);
    const section = fresh.getElementById(id);
    // The session has ended, or the page is now an error: let the browser show that.
    if (!section) return location.reload();
    const hadFocus = stale.contains(document.activeElement);
    stale.replaceWith(section);
    if (hadFocus) section.focus({ preventScroll: true });
  }
}
