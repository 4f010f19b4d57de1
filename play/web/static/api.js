// Talks to the server, and says when it is away or busy compiling.

import { el, patch } from "./dom.js";

/** An error that the server answered with, or its silence. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const POLL_MILLISECONDS = 1500;
const SLOW_MILLISECONDS = 500;
let isOffline = false;
let slowRequests = 0;

/** The deck, the agents and the rules' options, as the server gave them. */
export const setup = {};

/** A match's route, and its address on one of the pages. An id is a file's name, so it may hold any character. */
export const matchRoute = (id, part = "") => `matches/${encodeURIComponent(id)}${part}`;
export const matchLink = (page, id, ...parts) => ["#", page, encodeURIComponent(id), ...parts].join("/");

function showBanner(text) {
  patch(document.getElementById("connection"), text && el("p.banner", {}, text));
}

function countSlowRequests(change) {
  slowRequests += change;
  patch(document.getElementById("waiting"), slowRequests > 0 && el("p.banner", {}, "Waiting for the server…"));
}

/**
 * Call a route and return its JSON. With a `body` the method is POST; a file is sent as it is.
 * A slow answer shows a banner, unless the request `isQuiet` because the page has its own sign.
 */
export async function api(path, { isQuiet, ...options } = {}) {
  let isSlow = false;
  function noteSlowness() {
    isSlow = true;
    countSlowRequests(1);
  }
  const timer = isQuiet ? null : setTimeout(noteSlowness, SLOW_MILLISECONDS);
  try {
    return await request(path, options);
  } finally {
    clearTimeout(timer);
    if (isSlow) countSlowRequests(-1);
  }
}

async function request(path, { body, method = body ? "POST" : "GET", signal }) {
  const isJson = body && !(body instanceof Blob);
  let response, answer;
  try {
    const headers = isJson ? { "Content-Type": "application/json" } : {};
    response = await fetch(`api/${path}`, { method, headers, signal, body: isJson ? JSON.stringify(body) : body });
    answer = await response.text();
  } catch {
    signal?.throwIfAborted();
    isOffline = true;
    showBanner("The server is not answering. Nothing is lost, and this page will go on when it is back.");
    throw new ApiError("", 0);
  }
  signal?.throwIfAborted();
  if (response.ok) return JSON.parse(answer);
  const said = answer.startsWith("{") && JSON.parse(answer).error;
  throw new ApiError(said || "the server could not do that; its terminal may say why", response.status);
}

/** Poll the server's status for the banner, and call `onReturn` when it is back after a silence. */
export async function watchServer(onReturn) {
  try {
    const compiling = (await api("status", { isQuiet: true })).compiling.join(" and ");
    showBanner(compiling && `Getting ${compiling} ready…`);
    if (isOffline) onReturn();
    isOffline = false;
  } catch (error) {
    if (error.status) showBanner(error.message);
  }
  setTimeout(watchServer, POLL_MILLISECONDS, onReturn);
}
