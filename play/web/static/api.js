// Talks to the server, and says when it is away or busy compiling.

import { el, fill, wait } from "./dom.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const AWAY = 0;
const banner = document.getElementById("connection");
let isAway = false;

function say(...parts) {
  fill(banner, parts).hidden = !parts.length;
}

/** With a body it posts. A file is sent as it is. */
export async function api(path, body, method = body ? "POST" : "GET") {
  const isJson = body && !(body instanceof Blob);
  let response, answer;
  try {
    const headers = isJson ? { "Content-Type": "application/json" } : {};
    response = await fetch(`api/${path}`, { method, headers, body: isJson ? JSON.stringify(body) : body });
    answer = await response.text();
  } catch {
    isAway = true;
    say("The server is not answering. Your matches are saved, and this page will go on when it is back.");
    throw new Refusal("", AWAY);
  }
  if (response.ok) return JSON.parse(answer);
  throw new Refusal(
    (answer.startsWith("{") && JSON.parse(answer).error) || `the server answered ${response.status}`,
    response.status,
  );
}

export function showProblem(message) {
  const line = document.getElementById("problem");
  line.textContent = message && message[0].toUpperCase() + message.slice(1);
  line.hidden = !message;
}

export async function watchServer(onReturn) {
  for (let shown = null; ; await wait(1500)) {
    try {
      const compiling = (await api("status")).compiling.join(" and ");
      if (compiling !== shown || isAway) {
        say(
          ...(compiling
            ? [`Getting ${compiling} ready. The first time, this takes up to a minute. `, el("progress")]
            : []),
        );
      }
      shown = compiling;
      if (isAway) onReturn();
      isAway = false;
    } catch (error) {
      showProblem(error.message);
    }
  }
}

/** The deck, the agents and the rules' options, as the server gave them. */
export const setup = {};
