from dataclasses import replace

import pytest

from agent.arena.fixed import FIXED
from agent.arena.opponents import OPPONENTS, POOLS
from agent.arena.play import Player, tournament
from agent.arena.scenarios import made_up
from agent.arena.scores import Scores
from agent.backends.planner import Planner


def play(players, roles, opponents, scenarios):
    return list(
        tournament(
            {name: Player(one) for name, one in players.items()},
            roles,
            opponents,
            scenarios,
            POOLS["tuning"],
            0,
        )
    )


def test_a_seller_who_never_moves_gets_the_rule_buyers_limit():
    scenarios = [replace(one, target=0.7) for one in made_up(4, 0)]
    for match in play({"still": FIXED["never-concede"]}, ["seller"], ["rule", "stingy"], scenarios):
        assert match.price == pytest.approx(0.85, abs=0.01)


def test_a_crash_is_a_failed_deal():
    class Broken:
        def propose(self, state, heard):
            raise RuntimeError

    assert {
        match.price for match in play({"broken": Broken()}, ["seller", "buyer"], ["rule"], made_up(2, 0))
    } == {None}


def test_the_planner_beats_splitting_the_difference_in_both_roles():
    scores = Scores(12)
    for match in play(
        {"planner": Planner(), "split": FIXED["split"]}, ["seller", "buyer"], list(OPPONENTS), made_up(12, 0)
    ):
        scores.add(match)
    for role in ("seller", "buyer"):
        assert scores.ratio(role, "planner", "split").low > 1
        assert scores.mean("overruled", role, "planner").mean == 0
