// Keys are known by their place on the keyboard whenever an input method hides the letter.

/** Calls the first of `bindings()`, each {keys, run, repeats}, that has the key pressed. */
export function listenForKeys(bindings, beforeEach) {
  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || event.altKey) return;
    const key = nameOf(event);
    if (["Enter", "Space"].includes(key) && event.target.closest("button, a")) return;
    const binding = bindings().find(({ keys }) => keys.includes(key));
    if (!binding) return;
    event.preventDefault();
    if (event.repeat && !binding.repeats) return; // A held Enter would submit text that nobody has read.
    beforeEach();
    binding.run();
  });
}

function nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  // The letter comes first where there is one, since layouts such as AZERTY move letters about.
  const name = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace(/^(Key|Digit|Numpad)/, "");
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${name}` : name;
}
