"""Turns stored measurements into the docs' tables and pictures."""

import statistics
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from experiments import ABLATIONS
from matplotlib.figure import Figure
from pages import ROOT, table

from thirtyone.agents import load_agent
from thirtyone.cli import main as command
from thirtyone.cli.bench import describe
from thirtyone.envs import Match
from thirtyone.envs.rendering.picture import draw_table
from thirtyone.envs.rendering.scene import Scene
from thirtyone.eval.reporting.plots import draw_curves

Data = dict[str, Any]
IMAGES = ROOT / "docs" / "images"
MISSING = "not measured"
_CURVES = (("champion", 2), ("champion", 4), ("heads_up", 2), ("dqn", 2))


def rate(result: Data | None) -> str:
    if result is None:
        return MISSING
    return f"{result['win_rate']:.1%} ± {50 * (result['ci95'][1] - result['ci95'][0]):.1f}"


def find(results: Any, **wanted: Any) -> Data | None:
    rows = results["results"] if isinstance(results, dict) else results or []
    return next((row for row in rows if wanted.items() <= row.items()), None)


def cost(run: Data) -> tuple[str, str]:
    return f"{run['steps'] / 1e6:.0f} million", f"{run['seconds'] / 60:.1f} min"


def headline(data: Data) -> str:
    rows = [
        (
            f"`{opponent}`, `{rules}`",
            *(rate(find(data["baselines"], opponent=opponent, rules=rules, players=n)) for n in (2, 4)),
        )
        for rules in ("texas", "scat")
        for opponent in ("guide", "expert")
    ]
    return table(("`champion` against", "2 players (fair: 50%)", "4 players (fair: 25%)"), rows)


def stronger_opponents(data: Data) -> str:
    searches = [find(data.get(f"champion-search-{players}")) for players in (2, 4)]
    counts = " and ".join(f"{found['matches']:,}" for found in searches if found)
    rows = [
        ("15 minutes of plain self-play", *(rate(find(data.get("plain"), players=players)) for players in (2, 4))),
        (f"`search`, over {counts} matches", *map(rate, searches)),
    ]
    return table(("`champion` against, `texas`", "2 players", "4 players"), rows)


def first_network(data: Data) -> str:
    rows = [
        (f"`{rules}`", *(rate(find(data["first-network"], rules=rules, players=n)) for n in (2, 4)))
        for rules in ("texas", "scat")
    ]
    return table(("`champion` against its first network alone", "2 players", "4 players"), rows)


def exploiters(data: Data) -> str:
    rows = [
        (f"`{rules}`", *(rate(find(data.get(f"exploiter-{rules}-{n}"))) for n in (2, 4))) for rules in ("texas", "scat")
    ]
    return table(("the exploiter's win rate", "2 players (fair: 50%)", "4 players (fair: 25%)"), rows)


def presets(data: Data) -> str:
    names = dict.fromkeys(row["rules"] for row in data["presets"])
    rows = [(f"`{name}`", *(rate(find(data["presets"], rules=name, players=n)) for n in (2, 4, 9))) for name in names]
    return table(("against `expert`", "2 players (fair: 50%)", "4 players (25%)", "9 players (11.1%)"), rows)


def ablations(data: Data) -> str:
    rows = []
    for index, label in enumerate(ABLATIONS):
        if run := data.get(f"ablation-{index}"):
            rates = [row["win_rate"] for row in run["results"]]
            edge = statistics.fmean(1 / row["players"] - row["win_rate"] for row in run["results"])
            rows.append((label, *(f"{value:.1%}" for value in rates), f"{100 * edge:.1f}", f"{run['seconds']:.0f} s"))
    return table(
        ("", "`texas`, 2", "`texas`, 4", "`scat`, 2", "`scat`, 4", "mean points short of a fair share", "time"), rows
    )


def compute(data: Data) -> str:
    names = {"champion-run": "`champion`, first network", "heads_up-run": "`champion`, heads-up network"}
    names |= {"dqn-run": "`dqn`", "plain": "plain self-play"}
    names |= {
        name: "exploiter, `{}`, {} players".format(*name.split("-")[1:])
        for name in data
        if name.startswith("exploiter-")
    }
    rows = [(label, *cost(data[name]), data[name]["processor"]) for name, label in names.items() if name in data]
    return table(("run", "steps", "time", "processor"), rows)


def against_both(label: str, results: Any) -> tuple[str, ...]:
    return label, *(rate(find(results, opponent=opponent)) for opponent in ("guide", "expert"))


def quickstart(data: Data) -> str:
    runs = [data[f"quickstart-{seed}"] for seed in range(3)]
    rows = [(*against_both(str(seed), run), f"{run['seconds']:.0f} s") for seed, run in enumerate(runs)]
    return table(("seed", "against `guide`", "against `expert`", "training time, one core"), rows)


def advice(data: Data) -> str:
    rows = [
        (rule, *(rate(row) for row in data["advice"] if row["agent"] == rule))
        for rule in dict.fromkeys(row["agent"] for row in data["advice"])
    ]
    return table(("`champion`, made to", "`texas`, 2", "`texas`, 4", "`scat`, 2", "`scat`, 4"), rows)


def knocking_at_25(data: Data) -> str:
    rows = [
        (f"`{rules}`", *(f"{row['knock_loss_rate']:.0%}" for row in data["knocking-at-25"] if row["rules"] == rules))
        for rules in ("texas", "scat")
    ]
    return table(("knocks at 25 that lose", "2 players", "4 players", "6 players"), rows)


def coverage(data: Data) -> str:
    rows = [
        (row["pair"], row["players"], *(f"{share:.1%}" for share in row["covered"].values()), f"{row['worth']:.2f}")
        for row in data["coverage"]
    ]
    return table(("", "players", "200 matches", "2,000", "20,000", "a paired match is worth"), rows)


def search(data: Data) -> str:
    return table(
        ("`search` against `expert`", "win rate"), [(f"{row['players']} players", rate(row)) for row in data["search"]]
    )


def exploit(data: Data) -> str:
    runs = {target: data[f"exploit-{target}"] for target in ("guide", "expert")}
    rows = [(f"`thirtyone exploit {target}`", rate(find(run)), *cost(run)) for target, run in runs.items()]
    return table(("command", "win rate", "steps", "time, one core"), rows)


_BLOCKS: dict[str, Callable[[Data], str]] = {
    **{make.__name__: make for make in (headline, stronger_opponents, exploiters, presets, ablations, compute)},
    **{make.__name__: make for make in (quickstart, advice, first_network, knocking_at_25, coverage, search, exploit)},
    "dqn": lambda data: table(("", "against `guide`", "against `expert`"), [against_both("`dqn`", data["dqn"])]),
    "averaging": lambda data: table(
        ("DQN's weights", "against `guide`", "against `expert`"),
        [against_both("last", data["averaging-off"]), against_both("averaged", data["averaging-on"])],
    ),
    "speed": lambda data: table(("benchmark", "result"), [(row["name"], describe(row)) for row in data["speed"]]),
}


def blocks(data: Data) -> dict[str, str]:
    made = {}
    for name, make in _BLOCKS.items():
        try:
            made[name] = make(data)
        except KeyError as missing:
            print(f"{name}: {missing} is {MISSING}")
            made[name] = f"This is {MISSING}.\n"
    return made


def draw_learning_curves(data: Data) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    for axes, (name, players) in zip(figure.subplots(2, 2).flat, _CURVES, strict=True):
        points: Any = [
            SimpleNamespace(**point) for point in data[f"{name}-run"]["curve"] if point["players"] == players
        ]
        draw_curves(axes, points)
        axes.set_title(f"{name}, {players} players, texas", loc="left")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / "learning-curves.png", dpi=90)


def draw_pictures(data: Data) -> None:
    IMAGES.mkdir(exist_ok=True)
    match, player = Match(5, "scat", seed=11), load_agent("expert")
    while not (match.view().round == 2 and match.view().knocker is not None):
        match.play(player.act(match.view()))
    draw_table(Scene.of(match, match.to_act)).quantize(128).save(IMAGES / "table.png", optimize=True)
    for rules in ("texas", "scat"):
        command(["chart", "--rules", rules, "--out", str(IMAGES / f"strategy-{rules}.png")])
    if all(f"{name}-run" in data for name, _ in _CURVES):
        draw_learning_curves(data)
