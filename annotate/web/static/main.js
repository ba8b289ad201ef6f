// The way through the work: which project, which task, and what follows a submission.

import { Refused, request } from "./api.js";
import { chooseEarlierWork, chooseProject, showGuidelines, showKeys } from "./dialogs.js";
import { button, element, t, toast, trouble } from "./dom.js";
import { allDrafts, draftOf, dropDraft, keepDraft, recall, remember } from "./drafts.js";
import { listenForKeys } from "./keyboard.js";
import { Sitting } from "./sitting.js";

const screen = document.getElementById("screen");
let project = null;
let sitting = null;
let busy = false;

/** Only one step at a time, so that a second Enter cannot reach the next task before it is shown. */
const step = (work) => async (...values) => {
  if (busy) return;
  busy = screen.inert = true;
  try {
    await work(...values);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    trouble(t("refused", { detail: error.message }));
  } finally {
    busy = screen.inert = false;
    sitting?.editor.show();
  }
};

const flow = {
  send: step(async (task, submission) => {
    await deliver(task.ticket, submission);
    if (task.practice && !submission.skip) await openTask(task.ticket);
    else await openNext();
  }),
  leave: step(() => {
    dropDraft(sitting.task.ticket);
    return openNext();
  }),
  goBack: step(async () => {
    const { entries } = await request("GET", `projects/${project.id}/history`);
    const earlier = entries[entries.findIndex(({ ticket }) => ticket === sitting?.task.ticket) + 1];
    if (earlier) await openTask(earlier.ticket);
    else toast(t("no_earlier"));
  }),
};

const menus = {
  projects: ["W", () => chooseProject(project).then((chosen) => chosen && enter(chosen))],
  history: ["H", () => project && chooseEarlierWork(project).then((ticket) => ticket && openTask(ticket))],
  guidelines: ["G", () => project && showGuidelines(project)],
  keys: ["Slash", () => showKeys(project?.purpose === "rating" ? "rating" : project?.kind ?? "sessions")],
};

async function deliver(ticket, submission) {
  try {
    await request("PUT", `tasks/${ticket}`, submission);
    dropDraft(ticket);
  } catch (error) {
    keepDraft(ticket, { ...draftOf(ticket), submission: undefined });
    throw error;
  }
}

async function openTask(ticket) {
  show(await request("GET", `tasks/${ticket}`));
}

/** Unsaved work comes first, even if its lock has lapsed. */
async function openNext() {
  for (const { ticket } of allDrafts().filter((draft) => draft.project === project.id)) {
    try {
      return await openTask(ticket);
    } catch (error) {
      if (error.status !== 404) throw error;
      dropDraft(ticket); // The lead has deleted the task.
    }
  }
  const next = await request("POST", `projects/${project.id}/next`);
  show(next);
  if (!next.task) await showFinished();
}

function show(answer) {
  project = answer.project;
  const { done, left, title } = project;
  const bar = element("progress", { value: String(done), max: String(done + left || 1), "aria-hidden": "true" });
  document.getElementById("projects").textContent = title;
  document.getElementById("progress").replaceChildren(bar, t("progress", project));
  sitting = answer.task && new Sitting(project, answer.task, flow);
  sitting?.showIn(screen);
}

async function showFinished() {
  const { projects } = await request("GET", "projects");
  const others = projects.filter(({ id, left }) => left && id !== project?.id);
  const buttons = [
    ...others.map((other) => button({ label: t("go_to", other), classes: "primary", run: step(() => enter(other)) })),
    button({ label: t("look_again"), run: step(start) }),
    project?.done > 0 && button({ label: t("earlier"), key: "E", run: flow.goBack }),
  ];
  const words = project ? [t("finished"), t("finished_detail", project)] : [t("no_projects"), t("no_projects_detail")];
  const text = [element("h1", {}, words[0]), element("p.muted", {}, words[1])];
  screen.replaceChildren(element("div.card.narrow.finished", {}, text, element("div.fields", {}, buttons)));
}

async function enter(chosen) {
  project = chosen;
  history.replaceState(null, "", `?project=${project.id}`);
  if (!project.done && !recall(`guidelines ${project.id}`)) {
    await showGuidelines(project);
    remember(`guidelines ${project.id}`, true);
  }
  await openNext();
}

async function start() {
  for (const { ticket, submission } of allDrafts().filter((draft) => draft.submission)) {
    await deliver(ticket, submission).catch((error) => toast(t("refused", { detail: error.message })));
  }
  const { projects } = await request("GET", "projects");
  const wanted = [Number(new URLSearchParams(location.search).get("project")), allDrafts()[0]?.project];
  const [chosen] = [
    ...wanted.flatMap((id) => projects.filter((known) => known.id === id)),
    ...projects.filter(({ left }) => left),
    ...projects,
  ];
  await (chosen ? enter(chosen) : showFinished());
}

const everywhere = [
  ...Object.values(menus).map(([key, open]) => ({ keys: [key], run: step(open) })),
  { keys: ["E"], run: () => project && flow.goBack() },
  { keys: ["L"], run: () => document.getElementById("language").click() },
  { keys: ["T"], run: () => document.getElementById("theme").click() },
];
for (const [id, [, open]] of Object.entries(menus)) document.getElementById(id).addEventListener("click", step(open));
document.getElementById("theme").addEventListener("click", () => sitting?.editor.show());
addEventListener("pointerdown", () => sitting?.active());
listenForKeys(() => busy ? [] : [...(sitting?.keys ?? []), ...everywhere], () => {
  sitting?.active();
  sitting?.editor.keyPressed?.();
});
step(start)();
