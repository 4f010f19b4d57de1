"""The measurements behind the docs' figures. Each returns plain data; training runs resume if they exist."""

import dataclasses
import functools
import hashlib
import os
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import trials
from advice_gain import follow_advice
from finished import finished
from pages import ROOT
from target_error import target_bias

from thirtyone.agents import Agent, Checkpoint, Critic, load_agent
from thirtyone.agents.neural.levels import FAULTS
from thirtyone.agents.specs import load_starting_checkpoint
from thirtyone.common.agent_names import STRONGEST
from thirtyone.envs import load_rules
from thirtyone.envs.game import tally
from thirtyone.eval import ExactGame, evaluate, exploit_by_search, exploitability, solve
from thirtyone.eval.matches import Lineup
from thirtyone.eval.over_seeds import chance_to_beat, iqm_with_interval, mean_with_interval, verdict
from thirtyone.eval.statistics import DealSums
from thirtyone.train import RunStatus, load_config, resume, train
from thirtyone.train.config.loading import ConfigSpec
from thirtyone.train.runs.benchmark import SEEDS, benchmark_config
from thirtyone.train.runs.curve_log import read_scalars
from thirtyone.train.runs.evaluator import EXPLOITABILITY
from thirtyone.train.runs.exploiters import exploiter_config
from thirtyone.train.runs.folder import RunFolder

RUNS = ROOT / "runs"
BOTH: dict[str, Any] = {"players": [2, 4], "rules": ["texas", "scat"]}
QUIET = {"threads": 1, "eval_every": 10**12, "eval_matches": 100, "eval_against": "expert"}
_CHAMPION = ("champion", "champion#heads_up")
_ONE_PAGE = os.path.relpath(ROOT / "examples/one_page.py") + ":OnePage"  # relative, since results store it
SEED = 2026  # of the reported deals; nothing is chosen on them

AS_MLP: dict[str, Any] = {"network": "mlp", "encoding": "compact"}  # what `sequence` has, less the order of the turns
NOT_MODELLED = ("guide", "expert", "champion", "dqn", "level:3")  # by the advice
SOLVED = {"tiny": 0.00001, "small": 0.0001, "medium": 0.002}  # the exploitability to reach
CALIBRATED = {
    "guide": "`guide`",
    "quickstart": "`quickstart`, trained there",
    "solution": "the solution, played greedily",
}
METHODS: dict[str, ConfigSpec] = {  # those of the benchmark
    "lookahead": "small-lookahead",
    "mmd": "small-mmd",
    "ppo": "small-ppo",
    "dqn": "small-dqn",
    **{name: ROOT / "examples" / f"{name}.yaml" for name in ("nfsp", "psro", "escher", "rnad")},
}
CONVERGING = ("psro", "escher", "rnad")  # shown on `tiny`
PLAIN_TARGETS = {
    "critic_reads_cards": False,
    "corrects_exploration": False,
    "removes_later_luck": False,
    "plays_replies": True,
    "hindsight": 0,
    "td_lambda": 0.8,
    "final_temperature": 0.02,
}
THREE_LIVES = {"preset": "small", "lives": 3}

RECIPE = BOTH | {"total_steps": 5_000_000}
ABLATIONS: dict[str, dict[str, Any]] = {
    "the defaults": {},
    "the defaults, another seed": {"seed": 1},
    "`encoding: compact`": {"encoding": "compact"},
    "`optimizer: adam`": {"optimizer": "adam"},
    "`learning_seats: one`": {"learning_seats": "one"},
    "entropy from 0.03, not 0.14": {"ent_coef": 0.03, "final_ent_coef": 0.005},
    "no equal stakes, plain share of lives": {"equal_stakes": False, "share_exponent": 1},
    "with a league of past selves": {"opponents": {"self": 1, "past": 1}, "snapshot_every": 300_000},
}


def played(agent: Any, against: Any, matches: int, **options: Any) -> list[dict[str, Any]]:
    found = finished(evaluate(agent, against, matches=matches, seed=SEED, **options))
    return [result.to_dict() for result in found.results]


def trained(name: str, config: ConfigSpec) -> RunStatus:
    """The finished run. Its `seconds` are processor time, which other work on the machine does not inflate."""
    folder = RUNS / name
    marks = []
    meter = folder / "processor-seconds.txt"
    earlier = float(meter.read_text()) if meter.exists() else 0.0

    def clock(status: RunStatus) -> None:
        marks.append(time.process_time())
        if len(marks) > 2:  # the first rollout includes compilation
            meter.write_text(str(earlier + marks[-1] - marks[1]))

    is_begun = (folder / "config.yaml").exists()
    length = {"total_steps": load_config(config).total_steps}
    status = resume(folder, length, progress=clock) if is_begun else train(config, folder, progress=clock)
    finished(status)
    return dataclasses.replace(status, seconds=float(meter.read_text())) if meter.exists() else status


def cost(status: RunStatus) -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpu_info.read_text()) if cpu_info.exists() else None
    return {"steps": status.steps, "seconds": status.seconds, "processor": named[1] if named else platform.processor()}


def run_and_play(name: str, config: ConfigSpec, against: Any, matches: int, **options: Any) -> dict[str, Any]:
    status = trained(name, config)
    agent = Checkpoint.load(status.folder).agent(name)
    return cost(status) | {"results": played(agent, against, matches, **options)}


def exploiter(target: str) -> dict[str, Any]:
    config = exploiter_config(target, 2, "texas", "auto", 0, QUIET | {"eval_against": target})
    return run_and_play(f"exploit-{target}", config, target, 100_000)


def fingerprint(agent: str) -> str:
    """A hash of every weight of one network."""
    weights = load_starting_checkpoint(agent).weights
    return hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).hexdigest()[:8]


def ablation(label: str) -> dict[str, Any]:
    name = "ablation-" + "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in label)
    config = QUIET | RECIPE | ABLATIONS[label]
    return run_and_play(name, config, first_network(), 40_000, purpose="validation", **BOTH)


def first_network() -> Agent:
    return dataclasses.replace(load_starting_checkpoint("champion"), heads_up=None).agent(
        "the champion's first network"
    )


def averaging(steps: int | None) -> dict[str, Any]:
    config = load_config("dqn", QUIET | {"average_steps": steps})
    return run_and_play(f"averaging-{steps}", config, ["guide", "expert"], 100_000)


def coverage() -> list[dict[str, Any]]:
    """Resample real deals many times, and count how often the interval holds the pool's own win rate."""
    rows = []
    generator = np.random.default_rng(SEED)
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


def speed(*groups: str) -> list[dict[str, Any]]:
    from thirtyone.bench.suite import run_benchmarks

    return list(run_benchmarks(groups, 3.0))


@dataclasses.dataclass(frozen=True)
class Experiment:
    measure: Callable[[], Any]
    agents: tuple[str, ...] = ()  # the shipped agents whose change makes it stale


def _experiment(
    function: Callable[..., Any], *arguments: Any, agents: tuple[str, ...] = (), **options: Any
) -> Experiment:
    return Experiment(functools.partial(function, *arguments, **options), agents)


def recipe(name: str, config: Any, seed: int, **changes: Any) -> dict[str, Any]:
    whole = load_config(config, QUIET | {"seed": seed} | changes)
    return run_and_play(f"{name}-seed-{seed}", whole, ["champion", "expert"], 100_000)


def over_seeds(name: str, config: str, seeds: int, **changes: Any) -> list[dict[str, Any]]:
    return [recipe(name, config, seed, **changes) for seed in range(seeds)]


def exchange() -> dict[str, float]:
    """What two workers exchange at each gradient step, and how long that step takes one worker."""
    run = trained("quickstart-seed-0", load_config("quickstart", QUIET))
    layers = Checkpoint.load(run.folder).layers + Critic.load(run.folder).layers
    return {
        "bytes": sum(part.nbytes for layer in layers for part in layer),
        "seconds": run.seconds / (run.steps / run.config.batch_size),
    }


def searched(agent: Any, rules: Any, matches: int, players: int = 2) -> dict[str, Any]:
    found = finished(exploit_by_search(agent, players=players, rules=rules, matches=matches, seed=SEED)).to_dict()
    return found | {"results": found["results"][-1:]}  # the search's own, without the yardstick's


def solved(rules: str, target: float) -> dict[str, Any]:
    started = time.process_time()
    solution = finished(solve(rules, target=target))
    seconds = time.process_time() - started
    solution.agent.save(RUNS / f"solution-{rules}.safetensors")
    greedy = exploitability(solution.agent.with_sampling(False), rules)
    figures = {"seconds": seconds, "states": greedy.states, "greedy": greedy.exploitability}
    return solution.to_dict() | figures | {"random": exploitability("random", rules).exploitability}


def trained_exploitability(name: str, config: ConfigSpec, rules: str) -> dict[str, Any]:
    status = trained(name, load_config(config, QUIET | {"rules": rules, "eval_exploitability": False}))
    return cost(status) | {"exploitability": exploitability(status.folder, rules).exploitability}


def exploitability_curve(folder: Path) -> list[tuple[int, float]]:
    points = read_scalars(RunFolder(folder).curves)
    return [(step, round(tags[EXPLOITABILITY], 6)) for step, tags in points.items() if EXPLOITABILITY in tags]


def benchmark_run(method: str, seed: int) -> Path:
    """Train one run of the benchmark, unless it is there already, and return its folder."""
    config = benchmark_config(METHODS[method]).model_copy(update={"seed": seed})
    return trained(f"benchmark-{method}/seed-{seed}", config).folder


def targets() -> dict[str, dict[str, Any]]:
    plain = trained("plain-targets", load_config("small-lookahead", QUIET | PLAIN_TARGETS)).folder
    runs = {"plain targets": plain, "the defaults": benchmark_run("lookahead", 0)}
    return {
        label: {"bias": target_bias(run), "exploitability": exploitability(run).exploitability}
        for label, run in runs.items()
    }


def distillation() -> dict[str, float]:
    teachers = [str(benchmark_run("lookahead", seed)) for seed in SEEDS]
    student = trained("distilled", QUIET | {"algorithm": "distil", "teachers": teachers}).folder
    game = ExactGame("small")
    policies = [game.policy_of(teacher) for teacher in teachers]
    return {
        "a teacher, on average": float(np.mean([game.exploitability(policy) for policy in policies])),
        "the teachers' mean policy": game.exploitability(np.mean(policies, axis=0)),
        "the distilled network": game.exploitability(str(student)),
    }


def on_tiny(method: str) -> list[tuple[int, float]]:
    keys = {"rules": "tiny", "total_steps": 2_000_000, "eval_every": 500_000, "eval_matches": 2}
    return exploitability_curve(trained(f"tiny-{method}", load_config(METHODS[method], keys)).folder)


def method_cost(method: str) -> dict[str, Any]:
    keys = QUIET | {"total_steps": 500_000, "eval_exploitability": False}
    return cost(trained(f"cost-{method}", load_config(METHODS[method], keys)))


def calibration(label: str) -> dict[str, Any]:
    """What the exact best response, the search and PPO win against one agent on `small`."""
    if label == "quickstart":
        agent = str(trained("quickstart-small", load_config("quickstart", QUIET | {"rules": "small"})).folder)
    else:
        agent = f"greedy:{RUNS / 'solution-small.safetensors'}" if label == "solution" else label
    config = exploiter_config(agent, 2, "small", "auto", 0, QUIET | {"total_steps": 4_000_000})
    (by_ppo,) = run_and_play(f"exploit-small-{label}", config, agent, 400_000, rules="small")["results"]
    (by_search,) = searched(agent, "small", 4000)["results"]
    exact = exploitability(agent, "small")
    found = {
        name: {key: row[key] for key in ("win_rate", "ci95")} for name, row in (("search", by_search), ("ppo", by_ppo))
    }
    return found | {"exploitability": exact.exploitability, "win_rate": exact.win_rate}


def luck(players: int, matches: int) -> dict[str, Any]:
    seconds = []
    for remove_luck in (False, False, True):  # the first compiles
        started = time.process_time()
        (result,) = played("champion", "expert", matches, players=players, remove_luck=remove_luck)
        seconds.append(time.process_time() - started)
    return result | {"plain_seconds": seconds[1], "seconds": seconds[2]}


def verdicts() -> list[dict[str, float]]:
    """For two groups of runs of one method: how often `compare` gives a verdict, and how often its intervals hold."""
    rows = []
    generator = np.random.default_rng(SEED)
    for seeds in (5, 7):
        hits = np.zeros(4)
        for first, second in generator.normal(0.5, 0.01, (4000, 2, seeds)):
            intervals = mean_with_interval(first)[1], iqm_with_interval(first)[1], chance_to_beat(first, second)[1]
            hits += [
                verdict(first, second) != "no clear difference",
                *(low <= 0.5 <= high for low, high in filter(None, intervals)),
            ]
        rows.append({"seeds": seeds, **dict(zip(("verdicts", "mean", "iqm", "chance"), hits / 4000, strict=True))})
    return rows


def _about_the_champion(function: Callable[..., Any], *arguments: Any, **options: Any) -> Experiment:
    return _experiment(function, *arguments, agents=(STRONGEST, f"{STRONGEST}#heads_up"), **options)


EXPERIMENTS: dict[str, Experiment] = {
    "against-champion": _about_the_champion(played, STRONGEST, "champion", 60_000, **BOTH),
    "baselines": _about_the_champion(played, STRONGEST, ["guide", "expert"], 24_000, **BOTH),
    "champion-baselines": _experiment(played, "champion", ["guide", "expert"], 100_000, agents=_CHAMPION, **BOTH),
    "random-rules": _about_the_champion(trials.random_games, 200, 500, SEED),
    "known-hands": _about_the_champion(trials.known_hands, 15_000, SEED),
    "levels": _about_the_champion(lambda: [played(f"level:{level}", "champion", 6000)[0] for level in FAULTS]),
    "advice": _about_the_champion(trials.usual_advice, 5000, SEED),
    **{
        f"advice-gain-{opponent.replace(':', '-')}-{players}": _about_the_champion(
            follow_advice, opponent, players, matches, SEED
        )
        for opponent in NOT_MODELLED
        for players, matches in ((2, 20), (4, 8))
    },
    "verdicts": _experiment(verdicts),
    "one-page": _about_the_champion(played, _ONE_PAGE, ["guide", "expert", STRONGEST], 2400, players=[2, 4]),
    f"search-{STRONGEST}-texas": _about_the_champion(searched, STRONGEST, "texas", 1400),
    f"search-{STRONGEST}-scat": _about_the_champion(searched, STRONGEST, "scat", 1600),
    **{
        f"search-{STRONGEST}-{rules}-4": _about_the_champion(searched, STRONGEST, rules, 240, 4)
        for rules in ("texas", "scat")
    },
    "search-champion-texas": _experiment(searched, "champion", "texas", 2700, agents=_CHAMPION),
    "search-champion-scat": _experiment(searched, "champion", "scat", 256, agents=_CHAMPION),
    "exploit-champion": _experiment(exploiter, "champion", agents=_CHAMPION),
    **{f"exploit-{target}": _experiment(exploiter, target) for target in ("guide", "expert")},
    "dqn": _experiment(played, "dqn", ["guide", "expert"], 100_000, agents=("dqn",)),
    "search": _experiment(played, "search", "expert", 2000, players=[2, 4]),
    **{
        f"ablation-{index}": _experiment(ablation, label, agents=_CHAMPION[:1]) for index, label in enumerate(ABLATIONS)
    },
    "quickstart": _experiment(over_seeds, "quickstart", "quickstart", 3),
    "workers": _experiment(over_seeds, "workers", "quickstart", 3, workers=2),
    "network-mlp": _experiment(over_seeds, "mlp", "gru", 3, **AS_MLP),
    "network-gru": _experiment(over_seeds, "gru", "gru", 2),
    "network-attention": _experiment(over_seeds, "attention", "attention", 2),
    "exchange": _experiment(exchange),
    "averaging-off": _experiment(averaging, None),
    "averaging-on": _experiment(averaging, 500_000),
    "scat4": _experiment(run_and_play, "scat4", QUIET | {"players": 4, "rules": "scat"}, "expert", 100_000),
    "luck-2": _experiment(luck, 2, 5000),
    "luck-4": _experiment(luck, 4, 2000),
    "coverage": _experiment(coverage, agents=(*_CHAMPION, "dqn")),
    "speed": _experiment(speed, "environments", "scaling", "training", "agents"),
    "speed-parallel": _experiment(speed, "parallel"),
    "waits": _experiment(speed, "waits"),
    "speed-exact": _experiment(speed, "exact"),
    **{f"solved-{rules}": _experiment(solved, rules, target) for rules, target in SOLVED.items()},
    "targets": _experiment(targets),
    "distillation": _experiment(distillation),
    "small-best": _experiment(trained_exploitability, "small-best", "small-best", "small"),
    **{
        f"medium-{method}": _experiment(trained_exploitability, f"medium-{method}", config, "medium")
        for method, config in METHODS.items()
    },
    **{f"cost-{method}": _experiment(method_cost, method) for method in METHODS},
    **{f"tiny-{method}": _experiment(on_tiny, method) for method in CONVERGING},
    **{f"calibration-{index}": _experiment(calibration, label) for index, label in enumerate(CALIBRATED)},
    **{f"search-counted-{agent}": _experiment(searched, agent, THREE_LIVES, 4000) for agent in ("guide", "expert")},
}
