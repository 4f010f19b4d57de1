// Downloading a match's record.

import { api, matchRoute } from "./api.js";
import { el } from "./dom.js";

/** A link to a record. If the match has gone since the page was drawn, the page says so and stays. */
export function downloadLink(id) {
  const route = matchRoute(id, "/record");
  async function onclick(event) {
    event.preventDefault();
    await api(route);
    el("a", { href: `api/${route}`, download: true }).click();
  }
  return el("a.button", { href: `api/${route}`, onclick }, "Download");
}
