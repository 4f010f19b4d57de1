"""A bot that goes by what it keeps on `self` is refused everywhere. A cache, a log or its own dice are fine."""

import random

import pytest
from helpers import TINY

from thirtyone.agents import AgentError, load_agent
from thirtyone.envs import DRAW, KNOCK, hand_score
from thirtyone.eval import evaluate, exploit_by_search, exploitability
from thirtyone.train import exploit


class CountsInTheView:
    def turns(self, view):
        return view.turns[view.seat] + 1

    def act(self, view):
        if view.phase == "discard":
            return min(view.legal_actions)
        is_early = self.turns(view) <= 3
        return KNOCK if is_early and KNOCK in view.legal_actions and hand_score(view.hand) >= 20 else DRAW


class CountsOnSelf(CountsInTheView):
    count = 0

    def turns(self, view):
        self.count += 1
        return self.count


class CountsInAHelper(CountsInTheView):
    def __init__(self):
        self.helper = CountsOnSelf()

    def turns(self, view):
        return self.helper.turns(view)


class Samples(CountsOnSelf):
    samples = True

    def probabilities(self, view):
        return {self.act(view): 1}


class CachesAndLogs(CountsInTheView):
    def __init__(self):
        self.cache = {}
        self.log = []

    def act(self, view):
        self.log.append(view)
        return self.cache.setdefault(view.information_state, super().act(view))


class LogsAndRollsDice:
    def __init__(self, dice):
        self.dice = dice
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return self.dice().choice(view.legal_actions) if callable(self.dice) else self.dice.choice(view.legal_actions)


USES = {
    "eval": lambda bot, folder: evaluate(bot, "guide", matches=40),
    "two matches": lambda bot, folder: evaluate(bot, "guide", matches=2),
    "exact": lambda bot, folder: exploitability(bot, "tiny"),
    "search": lambda bot, folder: exploit_by_search(bot, matches=2),
    "training": lambda bot, folder: exploit(bot, folder, overrides={"tables": 32, "total_steps": TINY["total_steps"]}),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_turn_counter_is_refused_with_what_to_write(use, tmp_path):
    with pytest.raises(AgentError, match=r"keeps on self.*view\.turns.*initial_state"):
        use(CountsOnSelf(), tmp_path / "run")


@pytest.mark.parametrize("bot", [CountsInAHelper, Samples])
def test_so_is_one_in_a_helper_or_behind_probabilities(bot):
    with pytest.raises(AgentError, match="keeps on self"):
        exploitability(bot, "tiny")


@pytest.mark.slow
def test_the_counter_in_the_view_gets_its_true_exploitability():
    assert exploitability(CachesAndLogs, "tiny").exploitability == pytest.approx(0.635, abs=5e-4)


def test_a_cache_and_a_log_change_nothing():
    plain, logging = (evaluate(bot, "guide", matches=40).results[0] for bot in (CountsInTheView, CachesAndLogs))
    assert (plain.win_rate, plain.knock_rate) == (logging.win_rate, logging.knock_rate)


@pytest.mark.parametrize("dice", [random.Random(0), random.SystemRandom], ids=["its own", "not seedable"])
def test_dice_are_no_memory(dice):
    bot = LogsAndRollsDice(dice)
    assert evaluate(bot, "guide", matches=20).results[0].matches == 20 and bot.moves > 100


def test_a_bot_that_its_owner_changes_is_not_refused():
    class Threshold(CachesAndLogs):
        limit = 3

        def act(self, view):
            self.log.append(1)
            return CountsInTheView.act(self, view)

        def turns(self, view):
            return self.limit

    bot = Threshold()
    agent = load_agent(bot)
    early = evaluate(agent, "guide", rules={"lives": 1}, matches=4).results[0]
    bot.limit = 9
    assert evaluate(agent, "guide", rules={"lives": 1}, matches=20).results[0].knock_rate == 0 < early.knock_rate
