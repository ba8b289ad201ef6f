// What can be chosen for a row. The keys, the side panel and the strip under the pointer are all made from this list.

import { button, element, t } from "./dom.js";
import { quote } from "./rows.js";

/** Each choice has `keys`, a `short` and a `long` label, and `run`. */
export function choicesFor(editor, i) {
  const { labels } = editor, row = labels.rows[i], linked = row.links.length > 0;
  const tag = (letter, ...moreKeys) => ({
    keys: [letter, ...moreKeys],
    short: letter,
    long: t(`tag_${letter}`),
    pressed: row.tag === letter && !(labels.isDialogue && linked),
    run: () => editor.decide(i, (now) => now.withTag(i, letter)),
  });
  const links = labels.questionsFor(i).slice(0, 9).map((j, place) => ({
    keys: labels.isDialogue && place === 0 ? ["1", "A"] : [String(place + 1)],
    short: labels.isDialogue ? `A${j}` : `→${j}`,
    long: quote((editor.view.isGroup ? `${editor.task.roles[j]}: ` : "") + editor.task.texts[j]),
    target: j,
    pressed: row.links.includes(j),
    run: () => editor.link(i, j),
  })).filter(({ target }) => labels.canLink(i, target));
  const own = labels.isDialogue
    ? { keys: ["B"], short: "Q+A", long: t("both"), pressed: row.tag === "Q" && (linked || editor.alsoAsks === i) }
    : { keys: ["R"], short: "=", long: t("repeats"), pressed: row.repeats !== null };
  own.run = () => labels.isDialogue ? editor.toggleAsking(i) : editor.toggleRepeat(i);
  const other = tag("O", "0", "Backspace", "Delete");
  return {
    tags: labels.isDialogue ? [tag("Q"), other, own] : [tag("Q"), tag("C"), other, own],
    links,
    more: [
      { keys: ["M"], short: "…", long: t(`missed_${editor.task.kind}`), run: () => editor.pickQuestion(i) },
      { keys: ["F"], short: "⚑", long: t("flag"), run: () => editor.flag(i) },
    ],
  };
}

export function panelContent(editor) {
  const { cursor, picking, task } = editor;
  const heading = element("h2", {}, t(`row_${task.kind}`, { row: cursor }));
  if (picking) {
    const cancel = button({ label: t("cancel"), key: "Esc", run: () => editor.endPicking(null) });
    return [heading, element("p.prompt", { role: "status" }, t(picking.prompt)), cancel];
  }
  const { tags, links, more } = choicesFor(editor, cursor);
  const full = ({ keys, short, long, target, run, pressed }) => {
    const label = target === undefined ? long : [element("b", {}, short), ` ${long}`];
    return button({ label, key: keys[0], run, pressed, title: long });
  };
  const about = editor.alsoAsks === cursor ? "also_prompt" : `${links.length ? "" : "no_"}links_${task.kind}`;
  return [
    heading,
    element("div.tags", {}, tags.map(full)),
    element("p.small", { class: editor.alsoAsks === cursor ? "prompt" : "muted" }, t(about)),
    element("div.links", {}, links.map(full)),
    element("div.more", {}, more.map(full)),
  ];
}
