// The dialogue or post on the page. A row is drawn again only when something in it changes.

import { button, element, t } from "./dom.js";
import { parseRow } from "./labels.js";
import { threadElement, threads } from "./threads.js";

const QUOTED_LENGTH = 120;

export function quote(text) {
  return text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text;
}

/** The number of the row in which `event` happened, or null. */
export function rowOf(event) {
  const row = event.target.closest(".row")?.dataset.row;
  return row === undefined ? null : Number(row);
}

export class Rows {
  #drawn = [];

  constructor(editor) {
    this.editor = editor;
    const { task } = editor, roles = [...new Set(task.roles)].sort();
    this.isGroup = roles.length > 2;
    this.items = editor.labels.rows.map((_, i) => {
      const name = (k) => [task.roles[k], task.speakers[k]].filter(Boolean).join(" · ");
      const side = roles.length === 2 ? ["left", "right"][roles.indexOf(task.roles[i])] : "left";
      const bubble = element("div.bubble", { dir: "auto" }, task.texts[i]);
      const who = name(i) !== name(i - 1) && element("div.who", {}, name(i));
      return element(
        "li.row",
        { tabindex: "-1", "data-row": String(i), "data-side": side },
        element("span.number", {}, String(i)),
        element("div.said", {}, who, element("div.line", {}, bubble)),
        element("div.threads", { "aria-hidden": "true" }),
        element("div.label"),
      );
    });
    this.list = element("ol.rows", { "aria-label": t(task.kind), class: this.isGroup && "group" }, this.items);
  }

  draw() {
    const { labels, cursor, picking, notes, answer, unlinked } = this.editor;
    const { pieces, colours } = threads(labels.rows);
    const digits = picking || answer ? [] : labels.questionsFor(cursor).slice(0, 9);
    labels.rows.forEach((row, i) => {
      const states = {
        current: i === cursor,
        context: row.tag === null,
        asks: row.tag === "Q",
        dropped: row.repeats !== null,
        suggested: row.suggested && !this.editor.task.review,
        related: labels.rows[cursor].links.includes(i) || row.links.includes(cursor),
        unlinked: unlinked.includes(i),
        pickable: picking?.rows.includes(i),
        picked: picking?.at === i,
      };
      const shown = {
        classes: Object.keys(states).filter((state) => states[state]),
        written: row.tag && labels.written(i),
        colour: colours.get(row.links.length && row.tag !== "Q" ? row.links[0] : i),
        quoted: labels.isDialogue && row.links.length ? quote(labels.task.texts[row.links[0]]) : "",
        digit: labels.canLink(cursor, i) ? digits.indexOf(i) + 1 : 0,
        doubted: row.suggested && labels.task.doubted.includes(i),
        note: notes[i],
        pieces: pieces[i],
      };
      const signature = JSON.stringify(shown);
      if (signature !== this.#drawn[i]) this.#drawRow(i, shown);
      this.#drawn[i] = signature;
    });
  }

  #drawRow(i, { classes, written, colour, quoted, digit, doubted, note, pieces }) {
    const item = this.items[i], { answer } = this.editor;
    item.className = ["row", ...classes, colour === undefined ? "" : `colour-${colour}`].join(" ");
    item.tabIndex = classes.includes("current") ? 0 : -1;
    item.querySelector(".threads").replaceChildren(...pieces.map(threadElement));
    const title = classes.includes("suggested") && t("suggestion");
    const mark = element(
      "div.mark",
      {},
      written && element("b.tag", { title, "data-tag": written[0] }, written),
      doubted && element("span.doubt", { title: t("doubted") }, "?"),
      digit > 0 && element("kbd.digit", { title: t("digit_hint", { digit }) }, String(digit)),
      classes.includes("unlinked") && element("span.warning", {}, t("unlinked")),
      quoted && element("span.quoted", { title: quoted, dir: "auto" }, quoted),
    );
    const wrong = answer && written && answer.written(i) !== written;
    const extras = [
      wrong && element("div.correction", {}, t("right_answer", { answer: answer.written(i) })),
      this.#opinions(i),
      note && element("div.note", { dir: "auto" }, `⚑ ${note}`),
    ];
    item.querySelector(".label").replaceChildren(mark, ...extras.filter(Boolean));
  }

  /** In a review: who said what. A click takes that opinion. */
  #opinions(i) {
    const said = Map.groupBy(this.editor.task.opinions.filter(({ row }) => row === i), (opinion) => opinion.said);
    const choices = [...said].map(([written, opinions]) => {
      const names = opinions.map(({ by }) => by).join(", ");
      if (!written) return element("span", {}, names);
      const run = () => this.editor.decide(i, (labels) => labels.withWritten(i, written));
      return button({
        label: [element("b", {}, this.editor.labels.write(parseRow(written))), ` ${names}`],
        run,
        tabindex: "-1",
      });
    });
    return choices.length > 0 && element("div.opinions", {}, choices);
  }
}
