// The way through the work: which project, which task, and what follows a submission.

import { Refused, request } from "./api.js";
import { chooseEarlierWork, chooseProject, showGuidelines, showKeys } from "./dialogs.js";
import { button, element, settings, t, toast, trouble } from "./dom.js";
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
    await Promise.resolve(work(...values)).catch(startOverIfGone);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    trouble(t("refused", { detail: error.message }));
  } finally {
    busy = screen.inert = false;
    sitting?.editor.focus();
  }
};

/** The lead has deleted the task or its project, or changed the person's role. */
function startOverIfGone(error) {
  if (error.status !== 404) throw error;
  toast(t("gone"));
  return start();
}

const flow = {
  send: step(async (task, submission) => {
    const saved = await deliver(task.ticket, submission);
    if (!saved || (task.practice && !submission.skip)) await openTask(task.ticket);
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

/** False if the task has been submitted elsewhere meanwhile. Its draft then stays, for the person to choose. */
async function deliver(ticket, submission) {
  try {
    await request("PUT", `tasks/${ticket}`, submission);
    dropDraft(ticket);
    return true;
  } catch (error) {
    keepDraft(ticket, { ...draftOf(ticket), submission: undefined });
    if (error.status === 409) return false;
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
      dropDraft(ticket);
      toast(t("gone"));
    }
  }
  const next = await request("POST", `projects/${project.id}/next`);
  show(next);
  if (!next.task) await showFinished();
}

function show(answer) {
  showProject(answer.project);
  sitting = answer.task && new Sitting(project, answer.task, flow);
  sitting?.showIn(screen);
}

function showProject(chosen) {
  project = chosen;
  document.getElementById("projects").textContent = project?.title ?? t("projects");
  const progress = document.getElementById("progress");
  if (!project) return progress.replaceChildren();
  const { done, left } = project;
  const bar = element("progress", { value: String(done), max: String(done + left || 1), "aria-hidden": "true" });
  progress.replaceChildren(bar, t("progress", project));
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
  show({ project: chosen });
  screen.replaceChildren();
  if (!project) return showFinished();
  history.replaceState(null, "", `?project=${project.id}`);
  if (!project.done && !recall(`guidelines ${project.id}`)) {
    await showGuidelines(project);
    remember(`guidelines ${project.id}`, true);
  }
  await openNext();
}

async function start() {
  for (const { ticket, submission } of allDrafts().filter((draft) => draft.submission)) {
    const tell = ({ status, message }) => toast(status === 404 ? t("gone") : t("refused", { detail: message }));
    await deliver(ticket, submission).catch(tell);
  }
  const { projects } = await request("GET", "projects");
  const wanted = [parseInt(new URLSearchParams(location.search).get("project")), allDrafts()[0]?.project];
  const waiting = projects.filter(({ left }) => left);
  const [chosen] = [
    ...wanted.flatMap((id) => projects.filter((known) => known.id === id)),
    ...waiting.filter(({ purpose }) => purpose === "review" && settings.account.role === "reviewer"),
    ...waiting,
    ...projects,
  ];
  await enter(chosen);
}

const everywhere = [
  ...Object.values(menus).map(([key, open]) => ({ keys: [key], run: step(open) })),
  { keys: ["E"], run: () => project && flow.goBack() },
  { keys: ["L"], run: () => document.getElementById("language").click() },
  { keys: ["T"], run: () => document.getElementById("theme").click() },
];
for (const [id, [, open]] of Object.entries(menus)) document.getElementById(id).addEventListener("click", step(open));
document.getElementById("theme").addEventListener("click", () => sitting?.editor.focus());
// A button that kept the focus after a click would take the next Enter or Space.
screen.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
addEventListener("pointerdown", () => sitting?.active());
listenForKeys(() => busy ? [] : [...(sitting?.keys ?? []), ...everywhere], () => {
  sitting?.active();
  sitting?.editor.strip?.dismiss();
});
step(start)();
