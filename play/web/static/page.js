// The life of a page. A page is its state and a function that draws it; after every event it is drawn and stored.

import { el, patch, wrapHandlers } from "./dom.js";
import { capital } from "./words.js";

const main = document.querySelector("main");
let current = null;

/** Show an error over the top of the page, or hide it with empty text. */
export function showProblem(message) {
  const close = el("button", { type: "button", onclick: () => {}, "aria-label": "Dismiss" }, "✕");
  patch(document.getElementById("problem"), message && el("p.banner.problem", {}, capital(message), close));
}

/** Have a screen reader say this. */
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

export class Page {
  #view = null;
  #stores = [];
  #leaving = new AbortController();

  /** Begin a page. The one before it ends, and so do its requests and its timers. */
  constructor() {
    current?.#leaving.abort();
    current = this;
    this.signal = this.#leaving.signal;
  }

  /** Return an object that outlives the page, in `localStorage` or, for this tab alone, in `sessionStorage`. */
  stored(storage, key, defaults) {
    const text = storage.getItem(key);
    const state = { ...defaults, ...JSON.parse(text) };
    this.#stores.push({ storage, key, state, text: text ?? JSON.stringify(state) });
    return state;
  }

  /** Draw the page with this function from now on. */
  show(view) {
    this.#view = view;
    this.redraw();
  }

  redraw() {
    if (this.signal.aborted || !this.#view) return;
    patch(main, this.#view());
    for (const store of this.#stores) {
      const text = JSON.stringify(store.state);
      if (text !== store.text) store.storage.setItem(store.key, (store.text = text));
    }
  }

  /** Run `work`, and draw the page both when it first waits and when it ends. An error is shown. */
  async run(work) {
    try {
      const running = work();
      this.redraw();
      await running;
    } catch (error) {
      if (error.name !== "AbortError" && !this.signal.aborted) showProblem(error.message);
      if (error instanceof TypeError || error instanceof ReferenceError) throw error; // a bug, for the console
    } finally {
      this.redraw();
    }
  }

  /** Draw the page, and wait. This throws if the page is left meanwhile. */
  async wait(milliseconds) {
    this.redraw();
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    this.signal.throwIfAborted();
  }
}

wrapHandlers((handler) => (event) => {
  showProblem("");
  current.run(() => handler(event));
});
