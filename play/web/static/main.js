// Chooses the page from the address, so that Back, reloading and links all work.

import { api, ApiError, setup, showProblem, watchServer } from "./api.js";
import { ask } from "./ask.js";
import { el, fill } from "./dom.js";
import { history } from "./history.js";
import { home, rules } from "./home.js";
import { match } from "./match.js";
import { review } from "./review.js";
import { watch } from "./watch.js";

const PAGES = { "": home, match, review, watch, ask, history, rules };
const SECTIONS = { match: "", review: "history" };
const main = document.querySelector("main");

/** Show the page that the address names. Each page fills `root`, and stops once that has left the document. */
async function show() {
  const [name = "", ...parts] = location.hash.split("/").slice(1);
  const root = el("div.stack");
  showProblem("");
  fill(main, root).focus({ preventScroll: true });
  window.scrollTo(0, 0);
  document.title = name ? `Thirty-One: ${name}` : "Thirty-One";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${SECTIONS[name] ?? name}` ? "page" : null;
  }
  if (!setup.deck) Object.assign(setup, await api("setup"));
  await (Object.hasOwn(PAGES, name) ? PAGES[name] : home)(root, ...parts);
}

window.addEventListener("hashchange", show);
window.addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ApiError) event.preventDefault();
  showProblem(event.reason.message);
});
window.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || (event.repeat && event.key.length === 1)) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = [...main.querySelectorAll("button[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === key);
  if (target) {
    event.preventDefault();
    target.click();
  }
});

watchServer(() => {
  delete setup.deck; // so that the setup is fetched again: the server may now have other agents
  show();
});
show();
