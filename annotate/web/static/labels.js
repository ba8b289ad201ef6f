// A labelling and its rules, with no page around it. Every change returns a valid labelling.
//
// A row is {tag, links, repeats, suggested}. In a dialogue the tag is Q or O, and an O with a link is an answer.
// Rows outside the task's window have the tag null, and may be linked to.

export class Labels {
  constructor(task, rows) {
    this.task = task;
    this.isDialogue = task.kind === "sessions";
    this.rows = rows;
    // Tags are settled before this point, so one pass removes every link that they no longer allow.
    this.rows = rows.map((row, i) => {
      const repeats = row.repeats !== null && this.canRepeat(i, row.repeats) ? row.repeats : null;
      const links = repeats === null ? row.links.filter((j) => this.canLink(i, j) && this.asks(j)) : [];
      return { ...row, repeats, links: !this.isDialogue && row.tag === "O" ? [] : links };
    });
  }

  /** From the server's rows, such as {3: "Q A1"}. Rows that it leaves out are O. */
  static from(task, written, suggested = false) {
    const [start, end] = task.window;
    const rows = task.texts.slice(0, end).map((_, i) => {
      if (i < start) return { tag: null, links: [], repeats: null, suggested: false };
      return { ...parseRow(written?.[i] ?? "O"), suggested: suggested && i in written };
    });
    return new Labels(task, rows);
  }

  asks(i) {
    return this.rows[i].tag === "Q" || this.rows[i].tag === null;
  }

  /** Whether row i could link to row j, if j were a question. */
  canLink(i, j) {
    if (!this.rows[j] || i === j) return false;
    return this.isDialogue ? j < i && this.task.roles[j] !== this.task.roles[i] : this.rows[i].tag !== "Q" || j > i;
  }

  canRepeat(i, j) {
    return i !== j && j in this.rows && this.rows[i].tag !== "O" && this.rows[j].tag !== "O";
  }

  /** The questions that the digit keys stand for: in a dialogue the nearest first, in a post all of them in order. */
  questionsFor(i) {
    const questions = [...this.rows.keys()].filter((j) => this.rows[j].tag === "Q" && this.rows[j].repeats === null);
    return this.isDialogue ? questions.filter((j) => this.canLink(i, j)).reverse() : questions;
  }

  withTag(i, tag) {
    return this.#with({ [i]: this.isDialogue ? { tag, links: [] } : { tag } });
  }

  /** The turn's link stays, and it becomes, or stops being, a question as well. */
  withAsking(i, asks) {
    return this.#with({ [i]: { tag: asks ? "Q" : "O" } });
  }

  /** Row j becomes a question if it is not one. In a post, a link that is there already goes. */
  withLink(i, j, alsoAsks = false) {
    const { tag, links } = this.rows[i];
    const target = this.asks(j) ? {} : { [j]: { tag: "Q" } };
    if (this.isDialogue) return this.#with({ ...target, [i]: { tag: alsoAsks ? "Q" : "O", links: [j] } });
    const toggled = links.includes(j) ? links.filter((k) => k !== j) : [...links, j].sort((a, b) => a - b);
    return this.#with({ ...target, [i]: { tag: tag === "O" ? "C" : tag, links: toggled, repeats: null } });
  }

  /** Clause i is dropped for clause j, which takes its place in what pointed to it. With null, it is kept again. */
  withRepeat(i, j) {
    if (j === null) return this.#with({ [i]: { repeats: null } });
    const tag = [this.rows[j].tag, this.rows[i].tag, "Q"].find((known) => known && known !== "O");
    const changes = {};
    this.rows.forEach((row, k) => {
      if (row.repeats === i) changes[k] = { repeats: j };
      if (row.links.includes(i)) changes[k] = { links: [...new Set(row.links.map((to) => to === i ? j : to))] };
    });
    if (this.rows[j].tag !== null) changes[j] = { ...changes[j], tag, repeats: null };
    return this.#with({ ...changes, [i]: { tag, repeats: j } });
  }

  withWritten(i, written) {
    const row = parseRow(written);
    if (row.repeats !== null) return this.withTag(i, row.tag).withRepeat(i, row.repeats);
    const questions = Object.fromEntries(row.links.filter((j) => !this.asks(j)).map((j) => [j, { tag: "Q" }]));
    return this.#with({ ...questions, [i]: row });
  }

  confirmed(i) {
    return this.#with({ [i]: {} });
  }

  written(i) {
    return this.write(this.rows[i]);
  }

  /** As the guidelines write it: O, Q, A3, Q + A3, C →2 →3 or Q = 2. */
  write({ tag, links, repeats }) {
    if (this.isDialogue && links.length) return tag === "Q" ? `Q + A${links[0]}` : `A${links[0]}`;
    return repeats === null ? [tag, ...links.map((j) => `→${j}`)].join(" ") : `${tag} = ${repeats}`;
  }

  /** The labelling as a record holds it. */
  toLabelling() {
    const isAnswer = (row) => this.isDialogue && row.tag === "O" && row.links.length > 0;
    const pairs = (keep) => this.rows.flatMap((row, i) => keep(row) ? row.links.map((j) => [i, j]) : []);
    const tags = this.task.texts.map((_, i) => this.rows[i] ? (isAnswer(this.rows[i]) ? "A" : this.rows[i].tag) : null);
    if (this.isDialogue) return { tags, links: pairs(isAnswer), also_answers: pairs((row) => row.tag === "Q") };
    const duplicates = this.rows.flatMap((row, i) => row.repeats === null ? [] : [[i, row.repeats]]);
    return { tags, links: pairs(() => true), duplicates };
  }

  #with(changes) {
    const rows = this.rows.map((row, i) => i in changes ? { ...row, ...changes[i], suggested: false } : row);
    return new Labels(this.task, rows);
  }
}

export function parseRow(written) {
  const targets = (written.match(/\d+/g) ?? []).map(Number).sort((a, b) => a - b);
  const tag = /^[QC]/.test(written) ? written[0] : "O";
  return written.includes("=") ? { tag, links: [], repeats: targets[0] } : { tag, links: targets, repeats: null };
}
