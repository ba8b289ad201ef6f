// The keys that move through a dialogue or post, and change nothing.

import { t, toast } from "./dom.js";

const PAGE = 5;

export function movingKeys(editor) {
  const [start, end] = editor.task.window, step = (rows) => () => editor.moveTo(editor.cursor + rows);
  const read = (direction) => () => readOn(editor.view.items[editor.cursor], direction) || step(direction)();
  const jump = (wanted, direction, otherwise) => () => {
    const rows = editor.where((i) => wanted(i) && (i - editor.cursor) * direction > 0);
    if (rows.length) editor.moveTo(rows.at(direction > 0 ? 0 : -1));
    else toast(t(otherwise));
  };
  const isQuestion = (i) => editor.labels.rows[i].tag === "Q", inDoubt = (i) => editor.doubts.includes(i);
  return [
    { keys: ["ArrowDown", "J"], run: read(1), repeats: true },
    { keys: ["ArrowUp", "K"], run: read(-1), repeats: true },
    { keys: ["PageDown"], run: step(PAGE), repeats: true },
    { keys: ["PageUp"], run: step(-PAGE), repeats: true },
    { keys: ["Home"], run: () => editor.moveTo(start) },
    { keys: ["End"], run: () => editor.moveTo(end) },
    { keys: ["ArrowRight"], run: jump(isQuestion, 1, "no_more_questions"), repeats: true },
    { keys: ["ArrowLeft"], run: jump(isQuestion, -1, "no_more_questions"), repeats: true },
    { keys: ["N"], run: jump(inDoubt, 1, "no_more_doubts") },
    { keys: ["P"], run: jump(inDoubt, -1, "no_more_doubts") },
  ];
}

/** While a row is being chosen as the target of a link. */
export function pickingKeys(editor) {
  const { rows, at } = editor.picking;
  const step = (by) => () => {
    editor.picking.at = rows[rows.indexOf(at) + by] ?? at;
    editor.moveTo(editor.cursor);
  };
  return [
    { keys: ["ArrowUp", "K"], run: step(-1), repeats: true },
    { keys: ["ArrowDown", "J"], run: step(1), repeats: true },
    { keys: ["Enter", "Space", "M", "R"], run: () => editor.endPicking(at) },
    { keys: ["Escape"], run: () => editor.endPicking(null) },
  ];
}

/** Scrolls through a turn that runs off the screen, so that it can be read before it is left. True if it did. */
function readOn(item, direction) {
  const { top, bottom, height } = item.getBoundingClientRect();
  const edge = direction > 0 ? innerHeight : document.querySelector(".top").offsetHeight;
  if (height < innerHeight / 2 || top >= edge || bottom <= edge) return false;
  const before = scrollY;
  scrollBy(0, direction * innerHeight / 2);
  return scrollY !== before;
}
