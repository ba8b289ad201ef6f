// Blind rating: a post, several unnamed versions of its segments, and four scores for each.

import { button, element, t } from "./dom.js";

const CRITERIA = [["no_redundancy", 1], ["all_questions", 1], ["nothing_unrelated", 2], ["complete_segments", 2]];

export class Rater {
  #past = [];

  constructor(task, work, onChange) {
    this.task = task;
    this.onChange = onChange;
    this.scores = work?.scores ?? task.ratings.flatMap((given) => given ?? CRITERIA.map(() => null));
    this.cursor = Math.max(0, this.scores.indexOf(null));
    this.cells = this.scores.map((_, cell) =>
      element("div.criterion", { role: "group", tabindex: "-1", id: `cell-${cell}` })
    );
    const versions = task.versions.map((segments, version) =>
      element(
        "section.card.version",
        {},
        element("h2", {}, t("version", { number: version + 1 })),
        segments.length
          ? element("ol", {}, segments.map((text) => element("li", { dir: "auto" }, text)))
          : element("p.muted", {}, t("no_segments")),
        element("div.criteria", {}, this.#ofVersion(this.cells, version)),
      )
    );
    this.content = element("div.versions", {}, versions);
    const post = element("p.post", { dir: "auto" }, task.texts.join(" "));
    this.panel = element(
      "div.choices",
      {},
      element("h2", {}, t("posts")),
      post,
      element("p.muted.small", {}, t("rating_hint")),
    );
  }

  get work() {
    return { scores: this.scores };
  }

  /** Null, and the cursor goes to the first gap, until every score is given. */
  get submission() {
    if (this.scores.includes(null)) return this.moveTo(this.scores.indexOf(null)) ?? null;
    return { ratings: this.task.versions.map((_, version) => this.#ofVersion(this.scores, version)) };
  }

  get keys() {
    const best = CRITERIA[this.cursor % CRITERIA.length][1];
    return [
      ...upTo(best).map((score) => ({ keys: [String(score)], run: () => this.#give(this.cursor, score) })),
      { keys: ["ArrowDown", "ArrowRight", "J"], run: () => this.moveTo(this.cursor + 1), repeats: true },
      { keys: ["ArrowUp", "ArrowLeft", "K"], run: () => this.moveTo(this.cursor - 1), repeats: true },
      { keys: ["Z", "Ctrl+Z"], run: () => this.#undo() },
    ];
  }

  show() {
    this.moveTo(this.cursor);
  }

  focus() {
    this.cells[this.cursor].focus({ preventScroll: true });
  }

  moveTo(cell) {
    this.cursor = Math.max(0, Math.min(this.cells.length - 1, cell));
    this.cells.forEach((_, k) => this.#drawCell(k));
    this.focus();
    this.cells[this.cursor].closest(".version").scrollIntoView({ block: "nearest" });
  }

  #drawCell(cell) {
    const [name, best] = CRITERIA[cell % CRITERIA.length];
    const choice = (score) =>
      button({ label: String(score), pressed: this.scores[cell] === score, run: () => this.#give(cell, score) });
    this.cells[cell].classList.toggle("current", cell === this.cursor);
    this.cells[cell].setAttribute("aria-label", t(name));
    this.cells[cell].replaceChildren(element("span", { title: t(`${name}_hint`) }, t(name)), ...upTo(best).map(choice));
  }

  #give(cell, score) {
    this.#past.push([cell, this.scores[cell]]);
    this.scores[cell] = score;
    this.moveTo(cell + 1);
    this.onChange();
  }

  #undo() {
    if (!this.#past.length) return;
    const [cell, score] = this.#past.pop();
    this.scores[cell] = score;
    this.moveTo(cell);
    this.onChange();
  }

  #ofVersion(items, version) {
    return items.slice(version * CRITERIA.length, (version + 1) * CRITERIA.length);
  }
}

function upTo(best) {
  return [...Array(best + 1).keys()];
}
