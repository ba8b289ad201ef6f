// Keys are known by their place on the keyboard whenever an input method hides the letter.

const DOUBLE_PRESS_MS = 600;

/** Calls the first of `bindings()`, each {keys, run, repeats}, that has the key pressed. */
export function listenForKeys(bindings, beforeEach) {
  let lastEnter = -Infinity;
  addEventListener("keydown", (event) => {
    const key = nameOf(event), isEnter = key.endsWith("Enter");
    // A held or doubled Enter would submit text that nobody has read.
    const repeated = event.repeat || (isEnter && event.timeStamp - lastEnter < DOUBLE_PRESS_MS);
    lastEnter = isEnter ? event.timeStamp : -Infinity;
    // The key that closes a dialog arrives here once it has gone.
    if (document.querySelector("dialog[open]") || event.target.closest("dialog") || event.altKey) return;
    if (["Enter", "Space"].includes(key) && event.target.closest("button, a")) return;
    const binding = bindings().find(({ keys }) => keys.includes(key));
    if (!binding) return;
    event.preventDefault();
    if (repeated && !binding.repeats) return;
    beforeEach();
    binding.run();
  });
}

function nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  let name = code.replace(/^(Key|Digit|Numpad)/, "");
  // Layouts such as AZERTY move letters about, and without Num Lock the keypad has arrows.
  if (/^[a-z]$/i.test(key)) name = key.toUpperCase();
  else if (/^(Arrow|Page|Home|End)/.test(key)) name = key;
  else if (key === "?") name = "Slash";
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${name}` : name;
}
