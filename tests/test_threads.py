"""The argument `threads` changes no result, and survives a fork and a copy."""

import copy
import multiprocessing
import signal
import threading

import gymnasium
import numpy as np
import pytest

import thirtyone.agents  # noqa: F401
from thirtyone.common.threads import in_parts
from thirtyone.envs import IllegalActionError, InputError, Tables
from thirtyone.train import sb3_env

COUNT = 310  # enough for three threads, in unequal parts


@pytest.fixture(autouse=True)
def threads_for_small_batches(monkeypatch):
    monkeypatch.setattr("thirtyone.common.threads.LEAST_ROWS", 100)


def random_legal(masks, step):
    return (masks * (np.random.default_rng(step).random(masks.shape) + 0.1)).argmax(axis=1)


def played(tables, steps=40):
    seen = []
    for step in range(steps):
        seen += [*(observed := tables.observe()), *tables.step(random_legal(observed[1], step))]
    return seen


@pytest.mark.parametrize("options", [{"encoding": "cards"}, {"encoding": "compact", "players": 3, "views": True}])
def test_tables(options):
    one, three = (Tables(COUNT, rules={"lives": 1}, seed=1, threads=threads, **options) for threads in (1, 3))
    np.testing.assert_equal(played(one), played(three))
    actions = random_legal(three.observe()[1], 0)
    actions[-1] = three.observe()[1][-1].argmin()
    with pytest.raises(IllegalActionError, match=f"table {COUNT - 1}"):
        three.step(actions)
    np.testing.assert_equal(played(one, 3), played(copy.deepcopy(three), 3))


@pytest.mark.parametrize("opponents", [["random", "sample:champion"], "level:2", ["guide", "expert"]])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_make_vec(opponents, mode):
    def run(threads):
        options = {"players": 3, "rules": {"lives": 1}, "opponents": opponents, "autoreset_mode": mode, "max_steps": 7}
        tables = gymnasium.make_vec("thirtyone/ThirtyOne-v1", COUNT, encoding="compact", threads=threads, **options)
        info, seen = tables.reset(seed=2)[1], []
        for step in range(12):
            *outcome, info = tables.step(random_legal(info["action_mask"], step))
            seen += [*outcome, info["seat"], info["is_success"]]
        return seen

    np.testing.assert_equal(run(1), run(3))


@pytest.mark.parametrize("opponents", [["random", "expert"], "guide"])
def test_baselines_play_the_same_in_one_kernel(opponents):
    def run(render_mode):  # rendering needs a log, and so the general loop
        options = {"players": 3, "rules": "scat", "opponents": opponents, "reward": "lives", "render_mode": render_mode}
        tables = gymnasium.make_vec("thirtyone/ThirtyOne-v1", 50, **options)
        info, seen = tables.reset(seed=2)[1], []
        for step in range(150):
            *outcome, info = tables.step(random_legal(info["action_mask"], step))
            seen += [*outcome, info["is_success"]]
        return seen

    np.testing.assert_equal(run(None), run("ansi"))


def test_every_row_is_worked_on_once_and_a_helper_s_error_is_passed_on():
    visits = np.zeros(COUNT, int)

    def work(part):
        visits[part] += 1
        if part.stop == COUNT and visits[-1] % 2:
            raise ValueError("the last part")

    for _ in range(20):
        with pytest.raises(ValueError, match="the last part"):
            in_parts(work, COUNT, 3)
        in_parts(work, COUNT, 3)
    assert (visits == 40).all()


def test_ctrl_c_leaks_no_thread_and_leaves_no_batch_half_done():
    visits = np.zeros(COUNT, int)
    workers = set()

    def work(part):
        if part.start == 0:
            signal.raise_signal(signal.SIGINT)
        visits[part] += 1
        workers.add(threading.current_thread())

    for _ in range(20):
        with pytest.raises(KeyboardInterrupt):
            in_parts(work, COUNT, 3)
    assert (visits == 20).all()
    assert 2 <= len(workers) <= 3


def test_sb3_env():
    def run(threads):
        (tables := sb3_env(COUNT, rules={"lives": 1}, encoding="compact", seed=3, threads=threads)).reset()
        return [tables.step(random_legal(tables.action_masks(), step))[:3] for step in range(10)]

    np.testing.assert_equal(run(1), run(2))


def test_a_forked_process_goes_on():
    played(tables := Tables(COUNT, seed=0, threads=2), 2)
    (child := multiprocessing.get_context("fork").Process(target=played, args=(tables, 2), daemon=True)).start()
    child.join(60)
    assert child.exitcode == 0


def test_a_bad_count_is_refused():
    with pytest.raises(InputError, match="threads"):
        Tables(8, threads=0)
