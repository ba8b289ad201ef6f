// One task on the screen: its editor, the time spent on it, its draft, and the buttons that end it.

import { attempt } from "./api.js";
import { askForNote } from "./dialogs.js";
import { button, element, t, toast } from "./dom.js";
import { draftOf, keepDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { Rater } from "./rating.js";

const IDLE_MS = 120_000; // A longer pause is not counted as work.
const RENEW_LOCK_MS = 300_000;

export class Sitting {
  #lastActive = Date.now();
  #lastRenewed = Date.now();

  /** `flow` has `send`, `leave` and `goBack`. */
  constructor(project, task, flow) {
    const draft = task.answer ? null : draftOf(task.ticket);
    Object.assign(this, { project, task, flow, seconds: draft?.seconds ?? task.seconds });
    this.editor = new (task.versions.length ? Rater : Editor)(task, draft?.work, () => this.#keep());
    this.overtaken = draft && task.submitted && draft.revision !== task.revision;
    if (draft && !this.overtaken) toast(t("draft_restored"));
  }

  get actions() {
    const { submitted, answer } = this.task;
    const earlier = { keys: ["E"], label: t("earlier"), run: this.flow.goBack };
    if (answer) return [{ keys: ["Enter"], label: t("continue"), run: this.flow.leave }, earlier];
    return [
      { keys: ["Enter", "Ctrl+Enter"], label: t(submitted ? "update" : "submit"), run: () => this.#submit() },
      submitted
        ? { keys: ["S"], label: t("leave_as_it_was"), run: this.flow.leave }
        : { keys: ["S"], label: t("skip"), run: () => this.#skip() },
      earlier,
    ];
  }

  get keys() {
    return this.editor.picking ? this.editor.keys : [...this.editor.keys, ...this.actions];
  }

  showIn(screen) {
    const { task, editor } = this;
    const suggested = task.suggestion && !task.submitted && !task.review;
    const badges = [
      task.practice && "practice",
      task.review && "review",
      task.submitted && !task.answer && "correcting",
      task.skipped && "skipped",
    ];
    const heading = element(
      "div.heading",
      {},
      element("h1", {}, task.id),
      badges.filter(Boolean).map((badge) => element("span.badge", {}, t(badge))),
      suggested && element("span.muted.small", {}, t("suggested_hint")),
      this.overtaken && element("p.warning.overtaken", { role: "alert" }, t("overtaken")),
    );
    // The second half of a double click would fall on the next task's button.
    const buttons = this.actions.map(({ keys, label, run }, i) =>
      button({ label, key: keys[0], run: ({ detail }) => detail > 1 || run(), classes: i ? "" : "primary" })
    );
    const aside = element("aside.panel", {}, editor.panel, element("div.actions", {}, buttons));
    screen.replaceChildren(
      element("div.task", { "data-id": task.id }, element("div.text", {}, heading, editor.content), aside),
    );
    scrollTo(0, 0);
    editor.show();
    if (this.overtaken) scrollTo(0, 0);
  }

  /** Any key or click counts the time since the last, and keeps the task this person's. */
  active() {
    const now = Date.now();
    this.seconds += Math.min(now - this.#lastActive, IDLE_MS) / 1000;
    this.#lastActive = now;
    if (now - this.#lastRenewed < RENEW_LOCK_MS) return;
    this.#lastRenewed = now;
    attempt("POST", `tasks/${this.task.ticket}/hold`);
  }

  #submit() {
    const submission = this.editor.submission;
    if (submission) this.#send(submission);
    else toast(t("incomplete_rating"));
  }

  async #skip() {
    const note = await askForNote(t("skip_title"), t("skip"));
    const notes = { ...this.editor.notes }, first = this.task.window[0];
    if (note) notes[first] = [notes[first], note].filter(Boolean).join(" ").slice(0, 1000);
    if (note === null) this.editor.focus();
    else this.#send({ skip: true, notes });
  }

  #send(content) {
    const submission = { ...content, seconds: this.seconds, revision: this.task.revision };
    this.#keep(submission);
    this.flow.send(this.task, submission);
  }

  #keep(submission) {
    keepDraft(this.task.ticket, {
      project: this.project.id,
      revision: this.task.revision,
      work: this.editor.work,
      seconds: this.seconds,
      submission,
    });
  }
}
