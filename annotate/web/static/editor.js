// Labelling one dialogue or post: the cursor, the decisions and their undo.

import { choicesFor, panelContent } from "./choices.js";
import { askForNote } from "./dialogs.js";
import { button, element, t, toast } from "./dom.js";
import { Labels } from "./labels.js";
import { movingKeys, pickingKeys } from "./moves.js";
import { rowOf, Rows } from "./rows.js";
import { Strip } from "./strip.js";

export class Editor {
  picking = null; // While a row is being chosen as the target of a link.
  alsoAsks = null; // The turn whose next link leaves it a question.
  unlinked = []; // The rows that lost a link to the last decision.
  #past = [];
  #future = [];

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
    this.strip = new Strip(this);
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
    return this.answer ? this.where((i) => this.answer.written(i) !== this.labels.written(i)) : [];
  }

  get keys() {
    if (this.picking) return pickingKeys(this);
    const moves = movingKeys(this);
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
    this.unlinked = this.where((k) => k !== i && ties(this.labels.rows[k]) < ties(before.rows[k]));
    if (this.unlinked.length) toast(t("unlinked_rows", { rows: this.unlinked.join(", ") }));
    this.moveTo(stay ? i : i + 1, this.strip.row === i);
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
    const item = this.focus();
    if (!still) item.scrollIntoView({ block: "nearest" });
  }

  /** Gives the row that now has the focus. The page stays where the person has scrolled it. */
  focus() {
    const item = this.view.items[this.picking?.at ?? this.cursor];
    item.focus({ preventScroll: true });
    return item;
  }

  show() {
    this.moveTo(this.cursor);
  }

  draw() {
    this.view.draw();
    this.panel.replaceChildren(...(this.answer ? this.#score() : [...panelContent(this), this.#tools()]));
    this.strip.draw();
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

  /** The rows to be labelled for which `wanted` holds. */
  where(wanted) {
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
}
