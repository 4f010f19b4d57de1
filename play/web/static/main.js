// Chooses the page from the address, so that Back, reloading and links all work.

import { api, setup, watchServer } from "./api.js";
import { ask } from "./ask.js";
import { history } from "./history.js";
import { home, rules } from "./home.js";
import { pressShortcut } from "./input.js";
import { match } from "./match.js";
import { Page, showProblem } from "./page.js";
import { review } from "./review.js";
import { watch } from "./watch.js";

const PAGES = { "": home, match, review, watch, ask, history, rules };
const SECTIONS = { match: "", review: "history" };
const main = document.querySelector("main");

/** Start the page that the address names, from its stored state. */
function start() {
  const [name = "", ...parts] = location.hash.split("/").slice(1);
  const page = new Page();
  showProblem("");
  document.title = name ? `Thirty-One: ${name}` : "Thirty-One";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${SECTIONS[name] ?? name}` ? "page" : null;
  }
  page.run(async () => {
    if (!setup.deck) Object.assign(setup, await api("setup", page));
    await (Object.hasOwn(PAGES, name) ? PAGES[name] : home)(page, ...parts.map(decodeURIComponent));
  });
}

window.addEventListener("hashchange", () => {
  main.replaceChildren();
  main.focus({ preventScroll: true });
  window.scrollTo(0, 0);
  start();
});
window.addEventListener("keydown", pressShortcut);

watchServer(() => {
  delete setup.deck; // so that the setup is fetched again: the server may now have other agents
  start();
});
start();
