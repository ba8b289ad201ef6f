// Labelling one dialogue or post: the cursor, the decisions and their undo.

import { choicesFor, panelContent, stripFor } from "./choices.js";
import { askForNote } from "./dialogs.js";
import { button, element, t, toast } from "./dom.js";
import { Labels } from "./labels.js";
import { Rows } from "./rows.js";

const PAGE = 5;

export class Editor {
  picking = null; // While a row is being chosen as the target of a link.
  alsoAsks = null; // The turn whose next link leaves it a question.
  unlinked = []; // The rows that lost a link to the last decision.
  #past = [];
  #future = [];
  #hovered = null;

  /** `work` is what an earlier visit left unsaved. */
  constructor(task, work, onChange) {
    this.task = task;
    this.onChange = onChange;
    this.labels = work ? new Labels(task, work.rows) : Labels.from(task, task.own ?? task.suggestion ?? {}, !task.own);
    this.notes = work?.notes ?? task.notes;
    this.cursor = work?.cursor ?? task.window[0];
    this.answer = task.answer && Labels.from(task, task.answer);
    this.doubts = [...task.doubted, ...task.opinions.map(({ row }) => row), ...this.mistakes];
    this.view = new Rows(this);
    this.content = this.view.list;
    this.panel = element("div.choices");
    this.content.addEventListener("click", (event) => this.#clicked(event));
    this.content.addEventListener("pointermove", (event) => this.#hover(event));
    this.content.addEventListener("pointerleave", (event) => this.#hover(event));
  }

  get work() {
    return { rows: this.labels.rows, notes: this.notes, cursor: this.cursor };
  }

  get submission() {
    const sawSuggestion = Boolean(this.task.suggestion && !this.task.own);
    return { labelling: this.labels.toLabelling(), notes: this.notes, saw_suggestion: sawSuggestion };
  }

  /** After practice: the rows that differ from the right answer. */
  get mistakes() {
    return this.answer ? this.#where((i) => this.answer.written(i) !== this.labels.written(i)) : [];
  }

  get keys() {
    if (this.picking) return this.#pickingKeys();
    const [start, end] = this.task.window, step = (rows) => () => this.moveTo(this.cursor + rows);
    const isQuestion = (i) => this.labels.rows[i].tag === "Q", inDoubt = (i) => this.doubts.includes(i);
    const moves = [
      { keys: ["ArrowDown", "J"], run: step(1), repeats: true },
      { keys: ["ArrowUp", "K"], run: step(-1), repeats: true },
      { keys: ["PageDown"], run: step(PAGE), repeats: true },
      { keys: ["PageUp"], run: step(-PAGE), repeats: true },
      { keys: ["Home"], run: () => this.moveTo(start) },
      { keys: ["End"], run: () => this.moveTo(end) },
      { keys: ["ArrowRight"], run: () => this.#jump(isQuestion, 1, "no_more_questions"), repeats: true },
      { keys: ["ArrowLeft"], run: () => this.#jump(isQuestion, -1, "no_more_questions"), repeats: true },
      { keys: ["N"], run: () => this.#jump(inDoubt, 1, "no_more_doubts") },
      { keys: ["P"], run: () => this.#jump(inDoubt, -1, "no_more_doubts") },
    ];
    return this.answer ? moves : [
      ...moves,
      ...Object.values(choicesFor(this, this.cursor)).flat(),
      { keys: ["Space"], run: () => this.decide(this.cursor, (labels) => labels.confirmed(this.cursor)) },
      { keys: ["Z", "Ctrl+Z"], run: () => this.#travel(this.#past, this.#future) },
      { keys: ["Y", "Ctrl+Y", "Ctrl+Shift+Z"], run: () => this.#travel(this.#future, this.#past) },
    ];
  }

  /** Apply `change` to the labelling, and go on to the next row unless told to `stay`. */
  decide(i, change, stay = false) {
    const before = this.labels;
    this.#checkpoint(i);
    this.labels = change(before);
    const ties = ({ links, repeats }) => links.length + (repeats !== null);
    this.unlinked = this.#where((k) => k !== i && ties(this.labels.rows[k]) < ties(before.rows[k]));
    if (this.unlinked.length) toast(t("unlinked_rows", { rows: this.unlinked.join(", ") }));
    this.moveTo(stay ? i : i + 1, this.#hovered === i);
    this.onChange();
  }

  link(i, j) {
    const alsoAsks = this.alsoAsks === i;
    this.decide(i, (labels) => labels.withLink(i, j, alsoAsks), !this.labels.isDialogue);
  }

  toggleAsking(i) {
    const { tag, links } = this.labels.rows[i], wasWaiting = this.alsoAsks === i;
    this.decide(i, (labels) => labels.withAsking(i, !links.length || tag !== "Q"), !links.length);
    this.alsoAsks = links.length || wasWaiting ? null : i;
    this.draw();
  }

  toggleRepeat(i) {
    const choose = (j) => this.decide(i, (labels) => labels.withRepeat(i, j));
    if (this.labels.rows[i].repeats !== null) choose(null);
    else this.#pick(i, "pick_repeat", (j) => j !== i, choose);
  }

  pickQuestion(i) {
    this.#pick(i, "pick_question", (j) => this.labels.canLink(i, j), (j) => this.link(i, j));
  }

  endPicking(row) {
    const { choose } = this.picking;
    this.picking = null;
    if (row === null) this.moveTo(this.cursor);
    else choose(row);
  }

  async flag(i) {
    const note = await askForNote(t(`flag_${this.task.kind}`, { row: i }), t("save_note"), this.notes[i]);
    if (note !== null) {
      this.#checkpoint(i);
      this.notes = { ...this.notes, [i]: note };
      this.onChange();
    }
    this.moveTo(i);
  }

  /** With `still`, the page does not scroll: it would move another row under the pointer. */
  moveTo(i, still = false) {
    const [start, end] = this.task.window;
    this.cursor = Math.max(start, Math.min(end - 1, i));
    if (this.cursor !== this.alsoAsks) this.alsoAsks = null;
    this.draw();
    const item = this.view.items[this.picking?.at ?? this.cursor];
    item.focus({ preventScroll: true });
    if (!still) item.scrollIntoView({ block: "nearest" });
  }

  show() {
    this.moveTo(this.cursor);
  }

  draw() {
    this.view.draw();
    this.panel.replaceChildren(...(this.answer ? this.#score() : [...panelContent(this), this.#tools()]));
    this.#drawStrip();
  }

  #score() {
    const rows = this.task.window[1] - this.task.window[0];
    const score = element("h2", { role: "status" }, t("practice_score", { right: rows - this.mistakes.length, rows }));
    return [score, this.mistakes.length ? element("p.muted", {}, t("practice_hint")) : ""];
  }

  #tools() {
    const tool = (key, label, usable) => {
      const run = () => this.keys.find(({ keys }) => keys[0] === key).run();
      return button({ label, key, run, classes: "quiet", disabled: !usable });
    };
    const doubts = this.doubts.length > 0 && tool("N", t(this.task.review ? "next_dispute" : "next_doubt"), true);
    const history = [tool("Z", t("undo"), this.#past.length), tool("Y", t("redo"), this.#future.length)];
    return element("div.tools", {}, doubts, element("div.more", {}, history));
  }

  #pick(i, prompt, allows, choose) {
    const rows = [...this.labels.rows.keys()].filter(allows);
    if (!rows.length) return toast(t("nothing_to_pick"));
    const likely = rows.findLast((j) => j < i && this.labels.rows[j].tag !== "Q") ?? rows[0];
    this.picking = { prompt, rows, choose, at: likely };
    this.moveTo(i);
  }

  #pickingKeys() {
    const { rows, at } = this.picking;
    const step = (by) => () => {
      this.picking.at = rows[rows.indexOf(at) + by] ?? at;
      this.moveTo(this.cursor);
    };
    return [
      { keys: ["ArrowUp", "K"], run: step(-1), repeats: true },
      { keys: ["ArrowDown", "J"], run: step(1), repeats: true },
      { keys: ["Enter", "Space", "M", "R"], run: () => this.endPicking(at) },
      { keys: ["Escape"], run: () => this.endPicking(null) },
    ];
  }

  #jump(wanted, direction, otherwise) {
    const rows = this.#where((i) => wanted(i) && (i - this.cursor) * direction > 0);
    if (rows.length) this.moveTo(rows.at(direction > 0 ? 0 : -1));
    else toast(t(otherwise));
  }

  #where(wanted) {
    return [...this.labels.rows.keys()].filter((i) => i >= this.task.window[0] && wanted(i));
  }

  #checkpoint(row) {
    this.#past.push({ labels: this.labels, notes: this.notes, row });
    this.#future.length = 0;
  }

  #travel(from, to) {
    if (!from.length) return;
    const { labels, notes, row } = from.pop();
    to.push({ labels: this.labels, notes: this.notes, row });
    Object.assign(this, { labels, notes, unlinked: [], alsoAsks: null });
    this.moveTo(row);
    this.onChange();
  }

  #clicked(event) {
    const row = rowOf(event);
    if (row === null || event.composedPath().some((node) => node.tagName === "BUTTON")) return;
    if (this.picking) this.endPicking(this.picking.rows.includes(row) ? row : null);
    else if (getSelection().isCollapsed) this.moveTo(row, true);
  }

  #hover(event) {
    const row = event.pointerType === "mouse" ? rowOf(event) : null;
    if (row === this.#hovered) return;
    this.#hovered = row;
    this.#drawStrip();
  }

  #drawStrip() {
    this.content.querySelector(".strip")?.remove();
    this.content.querySelector(".pointed")?.classList.remove("pointed");
    if (this.#hovered === null || this.picking || this.answer || this.labels.rows[this.#hovered].tag === null) return;
    this.view.items[this.#hovered].append(stripFor(this, this.#hovered));
  }

  /** The strip would hide the label of whichever row the keyboard scrolls under a resting pointer. */
  keyPressed() {
    this.#hovered = null;
  }
}

function rowOf(event) {
  const row = event.target.closest(".row")?.dataset.row;
  return row === undefined ? null : Number(row);
}
