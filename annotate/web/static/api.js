// Requests to the server. All of them are safe to repeat, so each is tried until the server answers.

import { element, settings, t, trouble } from "./dom.js";

const TIMEOUT_MS = 30_000;
const LONGEST_WAIT_MS = 8000;
// Someone else may sign in from another tab, and this page's work must not be taken for theirs.
const HEADERS = { "Content-Type": "application/json", Accept: "application/json", "Qads-Account": settings.account.id };

/** The server understood the request and will not do it. */
export class Refused extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export async function request(method, path, body) {
  for (let wait = 500;; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    const { status, answer } = await attempt(method, path, body);
    if (status === 401) {
      const signIn = element("a", { href: settings.addresses.login }, t("log_in"));
      trouble(t("signed_out"), " ", signIn);
    } else if (!answer || status >= 500 || status === 429) {
      trouble(t("offline"));
    } else {
      trouble();
      if (status >= 400) throw new Refused(status, answer.detail);
      return answer;
    }
    await pause(wait);
  }
}

/** One try. There is no `answer` if the network failed, or a proxy replied in the server's place. */
export async function attempt(method, path, body) {
  try {
    const response = await fetch(`${settings.addresses.page}api/${path}`, {
      method,
      headers: HEADERS,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, answer: await response.json() };
  } catch {
    return {};
  }
}

function pause(milliseconds) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    addEventListener("online", resolve, { once: true });
  });
}
