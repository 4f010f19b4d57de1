"""The measurements behind the docs' figures. Each returns plain data; training runs resume if they exist."""

import dataclasses
import functools
import hashlib
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pages import ROOT

from thirtyone.agents import Checkpoint, FunctionAgent, load_agent
from thirtyone.agents.neural.network import NetworkAgent
from thirtyone.agents.specs import starting_point
from thirtyone.envs import KNOCK, PRESETS, load_encoding, load_rules
from thirtyone.envs.game import tally
from thirtyone.eval import evaluate
from thirtyone.eval.matches import Lineup
from thirtyone.eval.statistics import DealSums
from thirtyone.train import RunStatus, load_config, resume, train
from thirtyone.train.config.loading import ConfigSpec
from thirtyone.train.runs.exploiters import exploiter_config

RUNS = ROOT / "runs"
BOTH: dict[str, Any] = {"players": [2, 4], "rules": ["texas", "scat"]}
QUIET = {"threads": 1, "eval_every": 10**12, "eval_matches": 100, "eval_against": "expert"}
_CHAMPION = ("champion", "champion#heads_up")
SEED = 2026  # of the reported deals; nothing is chosen on them

# Self-play with none of the techniques below. Its steps take 15 minutes of one Zen 5 core, and twice that
# on an Ice Lake core, where an exploiter's take 15.
PLAIN = {
    "critic_sees_cards": False,
    "gae_lambda": 0.8,
    "learning_rate": 1e-3,
    "ent_coef": 0.03,
    "final_ent_coef": 0.005,
}
PLAIN_STEPS, EXPLOITER_STEPS = 66_000_000, {2: 22_000_000, 4: 18_000_000}

RECIPE = BOTH | {"total_steps": 5_000_000, "equal_stakes": True, "share_exponent": 1.7}
ABLATIONS: dict[str, dict[str, Any]] = {
    "recipe": {},
    "recipe, another seed": {"seed": 1},
    "no hidden cards for the critic": {"critic_sees_cards": False},
    "no hidden cards, and λ 0.8": {"critic_sees_cards": False, "gae_lambda": 0.8},
    "entropy from 0.03, not 0.08": {"ent_coef": 0.03, "final_ent_coef": 0.005},
    "no equal stakes, plain share of lives": {"equal_stakes": False, "share_exponent": 1},
    "with a league of past selves": {"opponents": {"self": 1, "past": 1}, "snapshot_every": 300_000},
    "`algorithm: playout`": {"algorithm": "playout", "total_steps": 360_000, "compare_within": 0.3},
}


def played(agent: Any, against: Any, matches: int, **options: Any) -> list[dict[str, Any]]:
    return [result.to_dict() for result in evaluate(agent, against, matches=matches, seed=SEED, **options).results]


def trained(name: str, config: ConfigSpec) -> RunStatus:
    """The finished run. Its `seconds` are processor time, which other work on the machine does not inflate."""
    folder, marks = RUNS / name, []
    meter = folder / "processor-seconds.txt"
    earlier = float(meter.read_text()) if meter.exists() else 0.0

    def clock(status: RunStatus) -> None:
        marks.append(time.process_time())
        if len(marks) > 2:  # the first rollout includes compilation
            meter.write_text(str(earlier + marks[-1] - marks[1]))

    is_begun = (folder / "config.yaml").exists()
    length = {"total_steps": load_config(config).total_steps}
    status = resume(folder, length, progress=clock) if is_begun else train(config, folder, progress=clock)
    if status.stopped_by:
        raise KeyboardInterrupt
    return dataclasses.replace(status, seconds=float(meter.read_text())) if meter.exists() else status


def cost(status: RunStatus) -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpu_info.read_text()) if cpu_info.exists() else None
    return {"steps": status.steps, "seconds": status.seconds, "processor": named[1] if named else platform.processor()}


def run_and_play(name: str, config: ConfigSpec, against: Any, matches: int, **options: Any) -> dict[str, Any]:
    status = trained(name, config)
    agent = Checkpoint.load(status.folder).agent(name)
    return cost(status) | {"results": played(agent, against, matches, **options)}


def shipped_run(name: str) -> dict[str, Any]:
    """The run that made a shipped agent, and its curve on a few deals."""
    status = trained(name, ROOT / "checkpoints" / f"{name}.yaml")
    points = played(status.folder, ["guide", "expert"], 4000, players=[2, 4] if name == "champion" else 2, curve=True)
    kept = ("opponent", "players", "steps", "win_rate", "ci95")
    return cost(status) | {"curve": [{key: p[key] for key in kept} for p in points]}


def plain_run() -> RunStatus:
    return trained("plain", QUIET | PLAIN | {"players": [2, 4], "total_steps": PLAIN_STEPS})


def against_plain() -> dict[str, Any]:
    status = plain_run()
    results = played("champion", Checkpoint.load(status.folder).agent("plain"), 100_000, players=[2, 4])
    return cost(status) | {"results": results}


def exploiter(target: str, rules: str, players: int, start: str, steps: int | None) -> dict[str, Any]:
    overrides = QUIET | {"eval_against": target} | ({"total_steps": steps} if steps else {})
    config = exploiter_config(target, players, rules, start, 0, overrides)
    # Named after the target's weights, so that a new champion never meets an old one's exploiter.
    weights = "".join(map(fingerprint, _CHAMPION)) if target == "champion" else ""
    name = f"exploit-{target}{weights}-{rules}-{players}-{start}"
    return run_and_play(name, config, target, 100_000, players=players, rules=rules)


def fingerprint(agent: str) -> str:
    return hashlib.sha256(starting_point(agent).layers[-1][0].tobytes()).hexdigest()[:8]


def ablation(label: str) -> dict[str, Any]:
    name = "ablation-" + "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in label)
    config = QUIET | RECIPE | ABLATIONS[label]
    if config.get("algorithm") == "playout":
        del config["equal_stakes"]  # it has them built in
    return run_and_play(name, config, first_network(), 40_000, purpose="validation", **BOTH)


def first_network() -> NetworkAgent:
    return dataclasses.replace(starting_point("champion"), heads_up=None).agent("the champion's first network")


def against_first_network() -> list[dict[str, Any]]:
    return played("champion", first_network(), 200_000, **BOTH)


def averaging(steps: int | None) -> dict[str, Any]:
    config = load_config("dqn", QUIET | {"total_steps": 3_000_000, "snapshot_every": 300_000, "average_steps": steps})
    return run_and_play(f"averaging-{steps}", config, ["guide", "expert"], 400_000, purpose="validation")


def advised_champion(name: str, rule: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> FunctionAgent:
    """The champion, except that `rule(score, on_last_life, would_knock)` decides whether it knocks."""
    champion, layout = load_agent("champion"), load_encoding("compact").layout(2)
    assert isinstance(champion, NetworkAgent) and champion.heads_up
    networks = champion, champion.heads_up

    def choose(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        fields = layout.split(observations)
        each = [network.scores(observations, masks.astype(np.int8)) for network in networks]
        scores = np.where(fields["players_in"][:, :1] > 0, *each)
        knocks = rule(np.rint(31 * fields["score"][:, 0]), fields["lives"][:, 0] == 0, scores.argmax(1) == KNOCK)
        scores[:, KNOCK] = -np.inf
        return np.where(knocks & masks[:, KNOCK] & (fields["top_makes_31"][:, 0] == 0), KNOCK, scores.argmax(1))

    return FunctionAgent(choose, "compact", name)


def advice() -> list[dict[str, Any]]:
    rules: dict[str, Any] = {
        "knock at 27 or more, and only then": lambda score, last, own: score >= 27,
        "knock at 25 or more, and only then": lambda score, last, own: score >= 25,
        "always knock at 25 or more": lambda score, last, own: own | (score >= 25),
        "never knock under 20": lambda score, last, own: own & (score >= 20),
        "on the last life, never knock under 27": lambda score, last, own: own & (~last | (score >= 27)),
    }
    return [
        row for name, rule in rules.items() for row in played(advised_champion(name, rule), "champion", 16_000, **BOTH)
    ]


def knocking_at_25() -> list[dict[str, Any]]:
    agent = advised_champion("knock at exactly 25", lambda score, last, own: score == 25)
    return played(agent, "champion", 6000, players=[2, 4, 6], rules=BOTH["rules"])


def coverage() -> list[dict[str, Any]]:
    """Resample real deals many times, and count how often the interval holds the pool's own win rate."""
    rows, generator = [], np.random.default_rng(SEED)
    for agent, opponent, players in (
        ("expert", "guide", 2),
        ("expert", "guide", 4),
        ("expert", "guide", 9),
        ("champion", "dqn", 2),
    ):
        lineup = Lineup((load_agent(agent), *[load_agent(opponent)] * (players - 1)), load_rules(), SEED)
        pool = lineup.play(0, 40_000 // players)[:, :, 0, tally.WINS].sum(axis=1)
        whole = DealSums(players)
        whole.add(pool)
        covered = {}
        for matches in (200, 2000, 20_000):
            hits = 0
            for _ in range(4000):
                sums = DealSums(players)
                sums.add(generator.choice(pool, matches // players))
                low, high = sums.rate_interval()
                hits += low <= whole.rate <= high
            covered[str(matches)] = hits / 4000
        saving = whole.effective_matches / whole.matches
        rows.append(
            {"pair": f"`{agent}` against `{opponent}`", "players": players, "covered": covered, "worth": saving}
        )
    return rows


def speed() -> list[dict[str, Any]]:
    from thirtyone.bench.suite import BENCHMARKS, run_benchmarks

    return list(run_benchmarks([benchmark.group for benchmark in BENCHMARKS], 3.0))


@dataclasses.dataclass(frozen=True)
class Experiment:
    measure: Callable[[], Any]
    agents: tuple[str, ...] = ()  # the shipped agents whose change makes it stale


def _experiment(
    function: Callable[..., Any], *arguments: Any, agents: tuple[str, ...] = (), **options: Any
) -> Experiment:
    return Experiment(functools.partial(function, *arguments, **options), agents)


def quickstart(seed: int) -> dict[str, Any]:
    return run_and_play(
        f"quickstart-seed-{seed}", load_config("quickstart", {"seed": seed, "threads": 1}), ["guide", "expert"], 20_000
    )


EXPERIMENTS: dict[str, Experiment] = {
    "champion-run": _experiment(shipped_run, "champion", agents=_CHAMPION[:1]),
    "heads_up-run": _experiment(shipped_run, "heads_up", agents=_CHAMPION[1:]),
    "first-network": _experiment(against_first_network, agents=_CHAMPION),
    "dqn-run": _experiment(shipped_run, "dqn", agents=("dqn",)),
    "baselines": _experiment(played, "champion", ["guide", "expert"], 100_000, agents=_CHAMPION, **BOTH),
    "presets": _experiment(
        played, "champion", "expert", 18_000, agents=_CHAMPION, players=[2, 4, 9], rules=list(PRESETS)
    ),
    "dqn": _experiment(played, "dqn", ["guide", "expert"], 100_000, agents=("dqn",)),
    "plain": _experiment(against_plain, agents=_CHAMPION),
    "champion-search-2": _experiment(played, "champion", "search", 6000, agents=_CHAMPION),
    "champion-search-4": _experiment(played, "champion", "search", 3000, agents=_CHAMPION, players=4),
    "search": _experiment(played, "search", "expert", 2000, players=[2, 4]),
    **{
        f"exploiter-{rules}-{players}": _experiment(
            exploiter, "champion", rules, players, "agent", EXPLOITER_STEPS[players], agents=_CHAMPION
        )
        for players in BOTH["players"]
        for rules in BOTH["rules"]
    },
    **{
        f"exploit-{target}": _experiment(exploiter, target, "texas", 2, "scratch", None)
        for target in ("guide", "expert")
    },
    **{
        f"ablation-{index}": _experiment(ablation, label, agents=_CHAMPION[:1]) for index, label in enumerate(ABLATIONS)
    },
    **{f"quickstart-{seed}": _experiment(quickstart, seed) for seed in range(3)},
    "averaging-off": _experiment(averaging, None),
    "averaging-on": _experiment(averaging, 300_000),
    "advice": _experiment(advice, agents=_CHAMPION),
    "knocking-at-25": _experiment(knocking_at_25, agents=_CHAMPION),
    "coverage": _experiment(coverage, agents=(*_CHAMPION, "dqn")),
    "speed": _experiment(speed),
}
