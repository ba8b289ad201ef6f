// The windows that open over the work. Each resolves when it closes: to what was chosen, or to null.

import { request } from "./api.js";
import { button, element, settings, t } from "./dom.js";

const NOTE_LENGTH = 1000;

function open(title, build) {
  return new Promise((resolve) => {
    const close = (value) => {
      dialog.close();
      dialog.remove();
      resolve(value);
    };
    const cancel = button({ label: t("close"), key: "Esc", classes: "quiet", run: () => close(null) });
    const header = element("header", {}, element("h2", {}, title), cancel);
    const dialog = element("dialog", { "aria-label": title, onclose: () => close(null) }, header, build(close));
    document.body.append(dialog);
    dialog.showModal();
  });
}

export async function showGuidelines(project) {
  const { html } = await request("GET", `projects/${project.id}/guidelines`);
  // The server has cut the markup down to headings, lists and tables, with no attributes.
  const text = element("div.guidelines.scrolls", { tabindex: "0", autofocus: "true" });
  text.append(...new DOMParser().parseFromString(html, "text/html").body.childNodes);
  return open(t("guidelines"), (close) => {
    text.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && close(null));
    const start = button({ label: t("start"), key: "Enter", classes: "primary", run: () => close(null) });
    return [text, element("footer", {}, start)];
  });
}

export function showKeys(kind) {
  const groups = [kind, kind !== "rating" && "editing", "everywhere"].filter(Boolean).map((group) => {
    const rows = settings.strings.keys[group].map(([keys, meaning]) => {
      const caps = keys.split(" ").map((key) => element("kbd", {}, key));
      return element("tr", {}, element("th", { scope: "row" }, caps), element("td", {}, meaning));
    });
    return element("tbody", {}, rows);
  });
  const table = element("div.scrolls", { tabindex: "0", autofocus: "true" }, element("table.keys", {}, groups));
  return open(t("keys_title"), () => table);
}

export async function chooseProject(current) {
  const { projects } = await request("GET", "projects");
  return open(
    t("projects"),
    (close) =>
      menu(
        projects.map((project) =>
          entry(project.title, `${t(`purpose_${project.purpose}`)} · ${t("progress", project)}`, () => close(project), {
            autofocus: project.id === current?.id,
          })
        ),
      ),
  );
}

/** Resolves to the ticket of a task. */
export async function chooseEarlierWork(project) {
  const page = (before = "") => request("GET", `projects/${project.id}/history?before=${before}`);
  const first = await page();
  return open(t("history"), (close) => {
    const list = menu(first.entries.length ? [] : [element("p.muted", {}, t("no_history"))]);
    const add = ({ entries, more }) => {
      const added = entries.map((work, i) =>
        entry(work.text, about(work), () => close(work.ticket), { autofocus: !i })
      );
      const older = more && button({
        label: t("older"),
        run: async () => {
          older.remove();
          add(await page(entries.at(-1).number))[0]?.focus();
        },
      });
      list.append(...added, older || "");
      return added;
    };
    add(first);
    return list;
  });
}

export function askForNote(title, action, note = "") {
  return open(title, (close) => {
    const field = element("input", {
      id: "note",
      value: note,
      maxlength: NOTE_LENGTH,
      autofocus: "true",
      autocomplete: "off",
    });
    const onsubmit = (event) => {
      event.preventDefault();
      close(field.value.trim());
    };
    const label = element("label", { for: "note" }, t("note_label"));
    return element(
      "form.fields",
      { onsubmit },
      label,
      field,
      button({ label: action, key: "Enter", classes: "primary", type: "submit" }),
    );
  });
}

function about({ id, time, skipped, practice, notes }) {
  const when = new Date(time).toLocaleString(document.documentElement.lang, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return [id, when, skipped && t("skipped"), practice && t("practice"), notes && `⚑ ${notes}`].filter(Boolean).join(
    " · ",
  );
}

function entry(title, detail, run, attributes) {
  return button({
    label: [element("b", { dir: "auto" }, title), element("small.muted", {}, detail)],
    run,
    ...attributes,
  });
}

function menu(entries) {
  const onkeydown = ({ key, target }) =>
    ({ ArrowDown: target.nextElementSibling, ArrowUp: target.previousElementSibling })[key]?.focus();
  return element("div.menu.scrolls", { onkeydown }, entries);
}
