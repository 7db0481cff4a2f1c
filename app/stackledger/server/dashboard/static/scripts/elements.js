// The one way that scripts add content. Strings become text nodes, never markup.

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}
