// Watching agents play, or a game record.

import { api, ApiError, setup } from "./api.js";
import { busy, button, el, field, fill, panel, select, wait } from "./dom.js";
import { bars } from "./figures.js";
import { agentsForm, rulesForm } from "./forms.js";
import { drawTable } from "./table.js";

const FRAMES_AT_ONCE = 100;

function choose(root) {
  const lineup = { agents: [setup.agents[0] === "level:1" ? "champion-2" : setup.agents[0], "expert"], rules: {} };
  const waiting = el("div");
  async function open(path, body) {
    if (waiting.firstChild) return;
    fill(waiting, busy("Getting the match"));
    location.hash = `#/watch/${(await api(path, body).finally(() => fill(waiting))).id}`;
  }
  const limit = `${setup.most_bytes.toLocaleString("en")} bytes`;
  async function upload({ target }) {
    const [file] = target.files;
    target.value = "";
    if (file.size > setup.most_bytes) throw new ApiError(`${file.name} is too large: the limit is ${limit}`);
    await open("records", file);
  }
  fill(
    root,
    el("h1", {}, "Watch"),
    waiting,
    el(
      "div.split.halves",
      {},
      panel(
        "Agents against each other",
        agentsForm(lineup.agents, "Player", 2, 9),
        rulesForm(lineup.rules),
        el(
          "div.row",
          {},
          button("Watch them play", () => open("watch", lineup), { primary: true }),
        ),
      ),
      panel(
        "Open a game record",
        el(
          "label",
          {},
          el("p.muted", {}, `A JSON file of up to ${limit}.`),
          el("input", { type: "file", accept: ".json", onchange: upload }),
        ),
      ),
    ),
  );
}

export async function watch(root, id, start = "0") {
  if (!id) return choose(root);
  const reels = new Map();
  const [felt, opinion, controls] = [el("div"), el("div"), el("div.row")];
  let [index, seat, agent, player] = [Number(start) || 0, null, "", null];

  function reelAt(frame) {
    const query = new URLSearchParams({
      start: frame - (frame % FRAMES_AT_ONCE),
      agent,
      ...(seat === null ? {} : { seat }),
    }).toString();
    if (!reels.has(query))
      reels.set(
        query,
        api(`matches/${id}/frames?${query}`).catch((error) => {
          reels.delete(query);
          throw error;
        }),
      );
    return reels.get(query);
  }

  const { total, names } = await reelAt(0);
  const slider = el("input", {
    type: "range",
    min: 0,
    max: total - 1,
    "aria-label": "Position in the match",
    oninput: () => step(Number(slider.value)),
  });

  async function show(wanted) {
    index = slider.value = Math.max(Math.min(wanted, total - 1), 0);
    const reel = reelAt(index);
    const { frames } = await reel;
    if (reel !== reelAt(index) || !root.isConnected) return;
    const frame = frames[index % FRAMES_AT_ONCE];
    const view = frame.opinion;
    window.history.replaceState(null, "", `#/watch/${id}/${index}`);
    fill(felt, drawTable(frame));
    fill(
      opinion,
      el("p", { role: "status" }, frame.move ?? frame.caption),
      view && [el("h3", {}, `${view.agent} ${view.disagrees ? "disagrees" : "agrees"}`), bars(view.moves)],
    );
    fill(
      controls,
      button("Back", () => step(index - 1), { key: "ArrowLeft" }),
      button(player ? "Pause" : "Play", toggle, { key: "p", primary: true }),
      button("Step", () => step(index + 1), { key: "ArrowRight" }),
      `${index + 1} of ${total}`,
    );
    return frame;
  }

  function step(wanted) {
    player = null;
    return show(wanted);
  }

  async function toggle() {
    if (player) return step(index);
    const own = (player = {});
    for (let next = index === total - 1 ? 0 : index; player === own && root.isConnected; next++) {
      if (next === total - 1) return step(next);
      await wait((await show(next))?.reasons ? 2500 : 900);
    }
  }

  const seats = select(
    [[null, "All cards"], ...names.map((name, each) => [each, `${each}: ${name}`])],
    seat,
    (value) => {
      seat = value;
      show(index);
    },
  );
  const judges = select([["", "Whoever moves"], ...setup.agents.map((name) => [name, name])], agent, (value) => {
    agent = value;
    show(index);
  });
  const links = [
    el("a.button", { href: `#/review/${id}` }, "Review"),
    el("a.button", { href: `api/matches/${id}/record` }, "Download"),
  ];
  fill(
    root,
    el("h1.unseen", {}, "Watching a match"),
    el(
      "div.split",
      {},
      el("div", {}, felt, el("div.row", {}, slider), controls),
      el(
        "div.stack",
        {},
        panel("The move", opinion),
        panel("View", field("Show", seats), field("Opinion of", judges), el("div.row", {}, links)),
      ),
    ),
  );
  await show(index);
}
