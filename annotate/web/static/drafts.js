// Work that the server does not have yet is kept in the browser, by account, until it has.

import { settings, t, trouble } from "./dom.js";

const PREFIX = `qads ${settings.account.email} `;
const DRAFT = "draft ";

export function recall(name) {
  return JSON.parse(localStorage.getItem(PREFIX + name));
}

export function remember(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    trouble(t("no_storage"));
  }
}

export function draftOf(ticket) {
  return recall(DRAFT + ticket);
}

/** A draft has `project`, `revision`, `work` and `seconds`, and once Submit has been pressed, `submission`. */
export function keepDraft(ticket, draft) {
  remember(DRAFT + ticket, { ...draft, ticket, time: Date.now() });
}

export function dropDraft(ticket) {
  localStorage.removeItem(PREFIX + DRAFT + ticket);
}

/** Newest first. */
export function allDrafts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + DRAFT));
  return keys.map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => b.time - a.time);
}
