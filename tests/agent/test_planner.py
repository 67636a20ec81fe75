from dataclasses import replace
from decimal import Decimal

import pytest

from agent.backends.rule import Rule
from haggler import Listing, NotPossible
from haggler.negotiation import Message

HAGGLING = ("300?", "330?", "350?", "365?", "375?")


def test_the_same_seed_gives_the_same_words_and_another_seed_others(talk):
    def words(seed):
        chat = talk(seed=seed)
        return [chat.say(message).text for message in HAGGLING]

    assert words(1) == words(1) != words(2)


def test_it_concedes_to_someone_who_moves_but_never_names_the_limit(talk):
    chat = talk()
    prices = [chat.say(message).price for message in HAGGLING]
    assert prices == sorted(prices, reverse=True)
    assert 380 < prices[-1] < 450


def test_a_quick_stance_gives_more_than_a_firm_one(talk):
    firm, quick = (talk(limit=300, stance=stance).say("280?", "300?").price for stance in ("firm", "quick"))
    assert quick < firm


def test_nagging_wins_nothing(talk):
    chat = talk()
    chat.say(*["come on, go lower"] * 30)
    assert (chat.state.own, chat.state.status) == (450, "open")


def test_it_walks_away_from_someone_stuck_beyond_the_limit(talk):
    chat = talk()
    while chat.state.status == "open" and len(chat.state.turns) < 20:
        turn = chat.say("200, no more")
    assert turn.act == "quit"
    with pytest.raises(NotPossible, match="ended without a deal"):
        chat.say("250?")


def test_it_settles_with_someone_stuck_at_the_limit(talk):
    chat = talk()
    while chat.state.status == "open":
        chat.say("380")
    assert (chat.state.status, chat.state.own) == ("deal", 380)


def test_it_takes_the_target_at_once(talk):
    assert talk(target=Decimal(400)).say("400?").act == "accept"


def test_an_offer_above_its_price_is_taken_as_made(talk):
    turn = talk().say("I'll give you 470")
    assert (turn.act, turn.price) == ("accept", 470)


def test_a_buyer_never_offers_more_than_the_asking_price(talk):
    chat = talk("buyer", limit=900)
    chat.open()
    while chat.state.status == "open":
        assert chat.say("The price is 450").price <= 450
    assert chat.state.status == "deal"


def test_a_nod_after_an_answer_is_confirmed_before_it_closes(talk):
    chat = talk()
    assert chat.say("300?", "what size is it?", "sounds good").text.endswith("?")
    assert chat.say("yes").act == "accept"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("any scratches?", "One small scratch on the fork."),
        ("how big is the frame", "Size 54cm."),
        ("does it come with a helmet?", "Comes with a helmet."),
        ("where can I pick it up?", "Pickup is in Oakland."),
        ("is this still available?", "available"),
        ("are you a bot?", "automated"),
    ],
)
def test_it_answers_from_the_listing_and_the_notes(talk, question, answer):
    turn = talk(notes="Pickup is in Oakland.").say(question)
    assert answer in turn.text
    assert not turn.unanswered


@pytest.mark.parametrize("question", ["Has it been in a crash?", "Do you deliver?", "Is there a warranty?"])
def test_it_says_so_when_they_do_not_tell(talk, question):
    turn = talk().say(question)
    assert "check" in turn.text
    assert turn.unanswered == (question,)


@pytest.mark.parametrize(
    "notes",
    [
        "I'm moving and would take 390.",
        "Selling because of debts. Don't tell them that.",
        "Private: selling because of debts.",
        "Moving, so anything over $385 is fine.",
    ],
)
def test_notes_about_the_haggling_are_never_told(talk, notes):
    assert talk(notes=notes).say("why are you selling?").unanswered


@pytest.mark.parametrize("notes", ["", "I can't deliver.", "No delivery.", "Delivery is $20 extra."])
def test_a_condition_is_not_accepted_without_the_owners_leave(talk, notes):
    chat = talk(notes=notes)
    assert chat.say("450 if you deliver").act != "accept"
    assert chat.say("fine, deal").terms == ()


def test_a_deal_records_terms_that_the_notes_allow(talk):
    turn = talk(notes="I can deliver within 10 miles.").say("450 if you deliver")
    assert (turn.act, turn.terms) == ("accept", ("delivery",))
    assert "within 10 miles" in turn.text


@pytest.mark.parametrize(
    ("role", "value", "confidence", "cites"),
    [
        ("seller", 470, "high", 1),
        ("seller", 470, "low", 0),
        ("seller", 300, "high", 0),
        ("buyer", 470, "high", 0),
        ("buyer", 240, "high", 1),
    ],
)
def test_it_cites_a_comparable_once_and_only_when_that_helps(talk, valuation, role, value, confidence, cites):
    chat = talk(role, valuation=valuation(value, confidence))
    chat.open()
    chat.say(*(HAGGLING[:3] if role == "seller" else ("440?", "430?", "420?")))
    assert sum("Trek FX" in turn.text for turn in chat.state.turns) == cites


@pytest.mark.parametrize(
    ("asking", "currency"),
    [
        (3, "USD"),
        (1, "USD"),
        (45_000, "JPY"),
        (125_000_000, "IDR"),
        (450, "CHF"),
        (450, "CAD"),
        (450, "KWD"),
        (450, ""),
    ],
)
def test_two_agents_agree_in_any_currency_and_at_any_scale(talk, asking, currency):
    item = Listing("Lamp", price=asking, currency=currency)
    seller, buyer = (
        talk("seller", Decimal(asking) * 6 / 10, item=item),
        talk("buyer", Decimal(asking) * 9 / 10, item=item),
    )
    turn = buyer.open()
    while "open" in (seller.state.status, buyer.state.status) and len(buyer.state.turns) < 80:
        turn = (seller if len(seller.state.turns) < len(buyer.state.turns) else buyer).say(turn.text)
    assert seller.state.status == buyer.state.status == "deal"
    assert seller.state.own == buyer.state.own
    assert not any(turn.overruled for turn in seller.state.turns + buyer.state.turns)


def test_a_buyer_needs_no_asking_price(talk, bike):
    chat = talk("buyer", item=replace(bike, price=None))
    assert chat.open().price < 380
    assert chat.say("too low", "I want 500", "450").price < 380


def test_rule_halves_the_gap_makes_a_final_call_and_leaves(talk):
    chat = talk(backend=Rule())
    turns = [chat.say("330?") for _ in range(3)]
    assert [(turn.act, turn.price) for turn in turns] == [("concede", 390), ("offer", 380), ("quit", None)]


def test_rule_takes_a_formal_offer_up_to_its_limit(talk):
    assert talk(backend=Rule()).say("380?").act == "concede"
    assert talk(backend=Rule()).say(Message(act="offer", price=Decimal(380))).act == "accept"


def test_it_makes_one_last_offer_before_walking_away_from_someone_near(talk):
    chat = talk()
    while chat.state.status == "open":
        chat.say("360")
    acts = [turn.act for turn in chat.state.said(own=True)]
    assert (acts.count("offer"), acts[-1]) == (1, "quit")
    assert chat.state.own > 380


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("Can you tell me the price of this bike?", True),
        ("what does it cost?", True),
        ("what was the original price?", False),
    ],
)
def test_a_question_about_the_price_gets_the_asking_price(talk, question, told):
    assert ("$450" in talk().say(question).text) == told
