// Building elements, and the page's words. Text goes in only as text nodes.

export const settings = JSON.parse(document.getElementById("settings").textContent);

/** The words for `key` in the reader's language, with each {name} filled in. */
export function t(key, values = {}) {
  return settings.strings[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** `element("p.muted", {title: "x", onclick: f}, "text", child)`. Attributes and children that are falsy are left out. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value) made.setAttribute(name, value);
  }
  made.classList.add(...classes);
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** A button that shows its key. `pressed` makes it a toggle. */
export function button({ label, key, run, pressed, classes = "", ...attributes }) {
  const state = pressed === undefined ? null : String(pressed);
  const own = { type: "button", class: classes, "aria-pressed": state, onclick: run, ...attributes };
  return element("button", own, key && element("kbd", {}, key), element("span", {}, label));
}

let toastTimer;

export function toast(message) {
  const place = document.getElementById("toast");
  place.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place.replaceChildren(), 5000);
}

/** The banner for what keeps work from being saved. With no argument, it goes. */
export function trouble(...message) {
  document.getElementById("trouble").replaceChildren(...message);
}
