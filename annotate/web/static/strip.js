// The strip of choices that follows the mouse. The keyboard has the panel, so its buttons take no focus.

import { choicesFor } from "./choices.js";
import { button, element } from "./dom.js";
import { rowOf } from "./rows.js";

const LINKS_IN_DIALOGUE = 3;
const LINKS_IN_POST = 4;

export class Strip {
  row = null;

  constructor(editor) {
    this.editor = editor;
    editor.content.addEventListener("pointermove", (event) => this.#hover(event));
    editor.content.addEventListener("pointerleave", (event) => this.#hover(event));
  }

  draw() {
    const { content, view, picking, answer, labels } = this.editor;
    content.querySelector(".strip")?.remove();
    content.querySelector(".pointed")?.classList.remove("pointed");
    if (this.row === null || picking || answer || labels.rows[this.row].tag === null) return;
    view.items[this.row].append(element("div.strip", {}, this.#buttons()));
  }

  /** On any key: it would hide the label of whichever row scrolls under a resting pointer. */
  dismiss() {
    this.row = null;
  }

  #hover(event) {
    const row = event.pointerType === "mouse" ? rowOf(event) : null;
    if (row === this.row) return;
    this.row = row;
    this.draw();
  }

  #buttons() {
    const { editor } = this, { tags, links, more } = choicesFor(editor, this.row);
    const nearest = links.slice(0, editor.labels.isDialogue ? LINKS_IN_DIALOGUE : LINKS_IN_POST);
    return [...tags.slice(0, -1), ...nearest, tags.at(-1), ...more].map(({ short, long, target, run, pressed }) => {
      const point = (on) => () => editor.view.items[target]?.classList.toggle("pointed", on);
      const pointing = { onpointerenter: point(true), onpointerleave: point(false) };
      return button({ label: short, title: long, run, pressed, tabindex: "-1", ...pointing });
    });
  }
}
