// Talks to the server, and says when it is away or busy compiling.

import { el, fill, wait } from "./dom.js";

/** An error that the server answered with, or its silence. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const OFFLINE = 0;
const banner = document.getElementById("connection");
let isOffline = false;

function showBanner(...parts) {
  fill(banner, parts).hidden = !parts.length;
}

/** Call a route and return its JSON. With a body the method is POST; a file is sent as it is. */
export async function api(path, body, method = body ? "POST" : "GET") {
  const isJson = body && !(body instanceof Blob);
  let response, answer;
  try {
    const headers = isJson ? { "Content-Type": "application/json" } : {};
    response = await fetch(`api/${path}`, { method, headers, body: isJson ? JSON.stringify(body) : body });
    answer = await response.text();
  } catch {
    isOffline = true;
    showBanner("The server is not answering. Your matches are saved, and this page will go on when it is back.");
    throw new ApiError("", OFFLINE);
  }
  if (response.ok) return JSON.parse(answer);
  throw new ApiError(
    (answer.startsWith("{") && JSON.parse(answer).error) || `the server answered ${response.status}`,
    response.status,
  );
}

/** Show an error above the page, or hide it with empty text. */
export function showProblem(message) {
  const line = document.getElementById("problem");
  line.textContent = message && message[0].toUpperCase() + message.slice(1);
  line.hidden = !message;
}

/** Poll the server's status for the banner, and call `onReturn` when it is back after a silence. */
export async function watchServer(onReturn) {
  for (let shown = null; ; await wait(1500)) {
    try {
      const compiling = (await api("status")).compiling.join(" and ");
      if (compiling !== shown || isOffline) {
        showBanner(
          ...(compiling
            ? [`Getting ${compiling} ready. The first time, this takes up to a minute. `, el("progress")]
            : []),
        );
      }
      shown = compiling;
      if (isOffline) onReturn();
      isOffline = false;
    } catch (error) {
      showProblem(error.message);
    }
  }
}

/** The deck, the agents and the rules' options, as the server gave them. */
export const setup = {};
