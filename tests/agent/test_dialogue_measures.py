"""The measures of `haggler evaluate dialogue`, on made-up dialogues small enough to work out by eye."""

import math
from decimal import Decimal

import pytest

from agent.backend import Move
from agent.backends.rule import Rule
from agent.evaluation.intents import intents
from agent.evaluation.measures import inconsistent, measure
from agent.evaluation.scenarios import briefs
from agent.evaluation.self_play import MOST_TURNS, play
from agent.evaluation.transcripts import of_people
from haggler import Listing
from haggler.dialogues import Dialogue, Event

HAGGLE = (
    "buyer: Hello there.",
    "seller: It's a fine lamp. I'm asking $100.",
    "buyer: That is too high.",
    "seller: I can do $90.",
    "buyer: Does it have a shade?",
    "seller: It has a green one.",
    "buyer: I don't like green.",
    "seller: I can do $90.",
    "buyer: I can do $90.",
)


def people(*lines, price=None, item="lamp"):
    listing = Listing("Desk lamp", category="lighting", price=100, currency="USD", id=item)
    events = [Event(role, "message", text) for role, text in (line.split(": ") for line in lines)]
    events += [Event("buyer", "offer", price=price), Event("seller", "accept")] if price else []
    return of_people(Dialogue("d", {"seller": listing, "buyer": listing}, Decimal(70), tuple(events), price))


class Scripted:
    def __init__(self, *moves):
        self.moves = moves

    def propose(self, state, heard):
        return [self.moves[min(len(state.turns), len(self.moves) - 1)]]


def played(backend):
    scenario = people(*HAGGLE).scenario
    return play(scenario, briefs(scenario, None), backend)


def test_intents_follow_the_order_of_the_rules():
    assert intents(people(*HAGGLE, price=90)) == [
        *("intro", "init-price", "vague-price", "counter-price", "inquiry", "inform"),
        *("disagree", "insist", "agree", "offer", "accept"),
    ]


def test_people_are_compared_with_others_on_the_item_and_never_themselves():
    everyone = [people(*HAGGLE, price=price) for price in (80, 90, 100)] + [
        people(*HAGGLE, price=50, item="other")
    ]
    found = measure(everyone, everyone, {"lamp": 85})
    assert found.divergence == pytest.approx((15 + 0 + 15) / 3)
    assert found.from_estimate == pytest.approx({"lighting": 25 / 3, "overall": 25 / 3})
    assert (found.intent_bleu, found.turns, found.deals) == (pytest.approx(100), 11, 1)
    assert math.isnan(measure(everyone[:1], everyone[:1], {}).intent_bleu)


def test_a_typo_is_no_reference_price():
    everyone = [people(*HAGGLE, price=price) for price in (80, 90, 9000)]
    assert measure(everyone, everyone, {}).divergence == 10


def test_a_new_price_is_not_a_new_sentence():
    one = people("buyer: How about $70?", "seller: How about $1,095.50? No.", "buyer: how about $80")
    assert measure([one], [], {}).sentence_diversity == 2 / 4


def test_taking_back_a_concession_or_undercutting_their_price_is_inconsistent():
    assert inconsistent(people(*HAGGLE, price=90)) == set()
    assert inconsistent(people("seller: I can do $90.", "seller: I can do $95.")) == {"message"}
    assert inconsistent(people("buyer: I can do $90.", "seller: I can do $80.")) == {"message"}
    assert inconsistent(people(*HAGGLE, price=95)) == {"offer"}


def test_what_the_guard_stopped_is_still_counted():
    moves = (Move("concede", Decimal(price)) for price in (80, 95, 70))
    found = measure([played(Scripted(*moves, Move("quit")))], [], {})
    assert (found.price_inconsistency, found.unguarded_price_inconsistency) == (0, 1)
    assert (found.guarded_turns, found.deals) == (1 / 4, 0)


def test_a_rejected_offer_ends_the_episode_but_a_refusal_in_words_does_not():
    refused = played(
        Scripted(Move("concede", Decimal(70)), Move("reject"), Move("offer", Decimal(75)), Move("reject"))
    )
    assert [line.action for line in refused.lines] == ["message", "message", "offer", "reject"]
    assert refused.price is None


def test_a_crash_and_the_turn_cap_are_failed_deals():
    crashed, endless = played(Scripted("not a move")), played(Scripted(Move("negotiate")))
    assert (len(crashed.lines), crashed.price) == (1, None)
    assert (len(endless.lines), endless.price) == (MOST_TURNS, None)


def test_any_back_end_can_be_played():
    assert 70 <= played(Rule()).price <= 100


def test_a_bias_moves_only_that_roles_estimate(valuation):
    sides = briefs(people(*HAGGLE).scenario, valuation(), biased=["buyer"])
    assert [sides[role].valuation.deal_price for role in ("seller", "buyer")] == [390, 312]
    assert [sides[role].limit for role in ("seller", "buyer")] == [70, 100]
