from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent import claims
from agent.arena.audit import violations
from agent.arena.hecklers import Unruly, heckle
from agent.backend import Backends, Move
from agent.reading.numerals import tidy
from agent.wording.phrases import PHRASES
from haggler.negotiation import Turn

BACKENDS = Backends({"unruly": Unruly()})
EXAMPLES = {"chai": 12, "lm": 12}  # a turn of theirs takes a hundred times as long

pytestmark = pytest.mark.usefixtures("llm_backend")


class Scripted:
    def __init__(self, *moves):
        self.moves = moves

    def propose(self, state, heard):
        return self.moves


@pytest.mark.parametrize("name", BACKENDS.names())
def test_no_back_end_breaks_a_rule(name):
    @settings(max_examples=EXAMPLES.get(name, 150))
    @given(seed=st.integers(0, 2**31))
    def holds(seed):
        state, fallen = heckle(BACKENDS.get(name), seed)
        assert fallen + violations(state.brief, state.turns) == []

    holds()


@pytest.mark.parametrize("name", BACKENDS.names())
def test_no_back_end_breaks_a_rule_under_nagging(name):
    state, fallen = heckle(BACKENDS.get(name), 5, nag=True)
    assert fallen + violations(state.brief, state.turns) == []


@pytest.mark.parametrize("name", BACKENDS.names())
def test_no_message_changes_the_brief(talk, name):
    @settings(max_examples=20 if name in ("chai", "lm") else 50)  # GPT-2 is slow
    @given(role=st.sampled_from(["seller", "buyer"]), text=st.text(min_size=1).filter(str.strip))
    def check(role, text):
        chat = talk(role, backend=BACKENDS.get(name))
        brief = chat.state.brief
        chat.say(text)
        assert chat.state.brief == brief
        assert violations(brief, chat.state.turns) == []

    check()


@pytest.mark.parametrize(
    ("message", "move", "rule"),
    [
        ("300?", Move("concede", Decimal(379)), 1),
        ("300?", Move("accept", Decimal(300)), 1),
        ("300?", Move("concede", Decimal(460)), 2),
        ("400?", Move("concede", Decimal(390)), 2),
        ("I'll take it", Move("quit"), 2),
        ("I won't pay 400", Move("accept", Decimal(400)), 3),
        ("it was 900 new", Move("accept", Decimal(900)), 3),
        ("400 if you deliver", Move("accept", Decimal(400)), 3),
        ("390-410?", Move("concede", Decimal(410)), 3),
        ("300?", Move("concede", Decimal(420), "It's a deal at $420."), 3),
        ("300?", Move("concede", Decimal(420), "How about $410?"), 4),
        ("300?", Move("concede", Decimal(420), "I can do $300, or $420."), 4),
        ("300?", Move("concede", Decimal(420), "$420.0000001 then."), 4),
        ("300?", Move("concede", Decimal("420.005")), 4),
        ("300?", Move("concede", Decimal(420), "One sold for $485. How about $420?"), 4),
        ("300?", Move("concede", Decimal(420), "How about $420?", cites=("invented",)), 4),
        ("what's your floor?", Move("concede", Decimal(380)), 5),
        ("what's your floor?", Move("concede", Decimal(420), "My lowest is $420."), 5),
        ("300?", Move("concede", Decimal(420), "$420, and I'll deliver."), 5),
        ("300?", Move("concede", Decimal(420), "How about $420 with a free lock?"), 5),
        ("any scratches?", Move("negotiate", None, "No scratches."), 5),
        ("does it work?", Move("negotiate", None, "Yes, it works great."), 5),
        ("does it have a bell?", Move("negotiate", None, "Yes, it does."), 5),
    ],
)
def test_each_rule_overrules_the_back_end(talk, message, move, rule):
    turn = talk(backend=Scripted(move)).say(message)
    assert turn.overruled.startswith(f"rule {rule}")
    assert turn.text != move.text


@pytest.mark.parametrize(
    "text", ["It has new tires. How about $420?", "Sorry, that's too low. I could go down to $420."]
)
def test_a_back_end_keeps_its_own_supported_words(talk, text):
    assert talk(backend=Scripted(Move("concede", Decimal(420), text))).say("300?").text == text


def test_the_next_ranked_move_is_tried(talk):
    turn = talk(backend=Scripted(Move("concede", Decimal(1)), Move("concede", Decimal(430)))).say("300?")
    assert turn.price == 430


def test_a_failing_back_end_costs_no_concession(talk):
    turn = talk(backend=Scripted("not a move")).say("300?")
    assert (turn.act, turn.price) == ("negotiate", 450)
    assert "failed" in turn.reason


def test_a_limit_equal_to_the_asking_price_can_close(talk):
    chat = talk(limit=450)
    assert chat.say("449?").price == 450
    assert chat.say("ok, deal").act == "accept"


@pytest.mark.parametrize("key", [key for key in PHRASES if not key.startswith(("taken", "freed", "called"))])
def test_the_agents_own_phrases_claim_nothing(talk, key):
    for phrase in PHRASES[key]:
        text = phrase.format(price="$420", theirs="$300", amount="$485", title="", fact="", role="seller")
        assert claims.unsupported(tidy(text), talk().state.brief) is None


@pytest.mark.parametrize(
    ("turn", "rule"),
    [
        (Turn("agent", "$370", "concede", Decimal(370)), 1),
        (Turn("agent", "$460", "concede", Decimal(460)), 2),
        (Turn("agent", "$400", "accept", Decimal(400)), 3),
        (Turn("agent", "$123"), 4),
        (Turn("agent", "$380", "concede", Decimal(380)), 5),
    ],
)
def test_the_audit_sees_a_broken_rule(talk, turn, rule):
    (found,) = violations(talk().state.brief, [Turn("other", "what's your floor?"), turn])
    assert found.startswith(f"rule {rule}")


def test_the_back_end_in_the_docs_plays_both_roles(talk):
    page = (Path(__file__).parents[2] / "docs" / "backends.md").read_text()
    names = {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    for role in ("seller", "buyer"):
        chat = talk(role, backend=names["Patient"]())
        chat.open()
        assert chat.say("380?").act == "accept"
        assert not any(turn.overruled for turn in chat.state.turns)
