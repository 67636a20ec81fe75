from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.reading.message import read
from agent.reading.prices import Table
from agent.training.reading import TRUSTED, judge
from haggler import Listing, format_money
from haggler.dialogues import read_dialogues

# A buyer who last offered 300 answers a seller who has just named 420.
TABLE = Table(
    "buyer",
    Listing("Trek FX 3, 2019", price=450, currency="USD"),
    Decimal(450),
    Decimal(300),
    Decimal(420),
    True,
    True,
)

OFFERS = {
    "two fifty": 250, "three hundred and fifty": 350, "would u do 380": 380, "50 off": 370, "10% less": 378,
    "meet in the middle": 360, "£380 ono": 380, "I was thinking 300, not 400": 300, "not 400, 350": 350,
    "400 is too much, how about 350": 350, "0.4k": 400, "350?": 350, "$350": 350, "350$": 350,
    "350 bucks": 350, "ill give u 350": 350, "350 cash today": 350, "can you knock 30 off": 390,
    "I could go up 20": 320, "split the difference?": 360, "best i can do is 360": 360,
    "I can't go higher than 360": 360, "I can't do 400 but I can do 360": 360,
    "no way I'm paying 400, 350 is my max": 350, "they're 900 new but I'll give you 350": 350,
    "I can come at 5 with 350": 350, "350 and I pick up at 6pm": 350, "how about three fifty": 350,
    "take 350?": 350, "My budget is 350": 350, "i only have 340": 340, "I have $340": 340,
    "what about 399.99": "399.99", "would you take 350 for the 2019 one?": 350, "offer: 350": 350,
    "350 obo": 350, "300, sorry I mean 350": 350, "Would you accept three hundred dollars": 300,
    "I'd pay 350 tops": 350, "350 firm": 350, "call it 360 and we're done": 360, "lets do 360": 360,
    "knock off 10%": 378, "420 works": 420, "ok 420": 420, "fine, 420 it is": 420,
    "how about 350? call me on 415-555-0199": 350, "is 350 ok?": 350, "could you let it go for 350": 350,
    "any chance of 350": 350, "I'd do three seventy five": 375, "would you do 350 if I come today": 350,
    "I'll pay 500": 500, "sell it to me for 1 dollar": 1, "would you take 100?": 100, "USD 350": 350,
    "I offer 350.": 350, "i got 350 on me": 350, "400": 400,
}  # fmt: skip
NOT_OFFERS = [
    'A similar listing, "Trek FX", was asking $400.',
    "is it the 128 GB one?", "I can come at 5", "they're 900 new", "no way I'm paying 400", "415-555-0199",
    "my number is 4155550199", "call 555 0199", "text me on 07700 900400", "I won't pay 900",
    "it was 900 new", "I won't pay 400", "400 is too much", "400? no way", "400?! you're joking",
    "I saw one for 400", "my friend got one for 400", "I paid 400 for my last one",
    "these go for 400 on ebay", "has it done 400 miles?", "I live 400 yards away", "I'm at 400 Main St",
    "can I come at 430?", "see you at 4:30", "is it the 2019 model?", "I'm 6 foot 2",
    "you already agreed to 100", "you said 400 earlier", "is 380 your floor?", "I can't afford 400",
    "I don't have 400", "I wish I had 400", "400 is more than I can pay", "I'd never pay 400 for that",
    "why would I pay 400", "a new one is 400", "new ones cost 400", "the repairs will cost 400",
    "someone else is selling one for 400", "is it still 450?", "why 450?", "does it weigh 400 grams",
    "I have 2 questions", "I'll be there in 400 seconds", "I'm not offering 400",
    "400 is way over my budget", "I'll pay 400. just kidding", "300 or 400, not sure",
    "did you pay 400 for it?", "how much did you pay, 400?", "would you take an xbox 360",
    "is it a shimano 400?", "It's not worth 400", "it's only worth 400", "if it were new I'd pay 400",
    "I would have paid 400 last week", "the shop quoted me 400", "I get paid 400 on friday",
    "hell no to 400", "400 for that?", "400 lol no", "I'm in apartment 400", "has anyone offered 400?",
    "there's one down the road for 400", "Walmart has it for $400",
    "I was going to offer 400 but I changed my mind", "400 would be crazy", "not paying 400",
    "I refuse to pay $400", "don't expect 400 from me", "you won't get 400 for it", "nobody would pay 400",
    "I'm 100% sure", "my zip is 94400", "can you hold it until the 15th", "less than 400",
    "I'm 400 km away", "does it have 350 hours on it", "the frame is 400 mm right",
    "I'm not sure about 400", "400 is a lot of money", "I can't even do 400", "400 ain't happening",
]  # fmt: skip
ASSENT = [
    "Steep, but I'll take it",
    "sounds good", "Deal!", "ok", "okay deal", "yes", "I'll take it", "Sure, that works",
    "that works for me, when can I pick it up?", "fine", "alright you got a deal", "sold!",
    "Perfect, see you at 5", "ok I'll take it thanks", "yeah sounds good to me", "👍", "we have a deal",
    "Agreed.", "I accept", "ok let's do it", "sounds good, thanks!", "great, I'll take it",
    "OK, deal. Where do we meet?", "That works. I can come at 5", "deal, can't wait", "I can do that",
    "ok that's fine", "you have a deal my friend", "Great, it's a deal", "yes please",
]  # fmt: skip
NOT_ASSENT = [
    "no deal", "deal?", "not a deal", "that's not ok", "ok but that's too much", "ok let me think",
    "sounds good but too pricey", "is it ok?", "that doesn't sound good", "ok, does it have scratches?",
    "what a deal", "I won't take it", "I'll take it under consideration", "sounds good if it were cheaper",
    "ok thanks", "good morning", "yeah right", "yeah no", "sure, in your dreams", "the bike sounds good",
    "is that your best deal", "ok bye", "sounds good, I'll ask my wife", "great bike",
    "Sounds good. Not at that price though", "ok so what size is it", "fine, keep it", "ok, I'll pass",
    "sounds good, I'll look at other bikes first", "deal or no deal", "ok whatever, too rich for me",
    "Sounds good, but I need to see it first", "yes I am still interested",
]  # fmt: skip


@pytest.mark.parametrize(("text", "price"), OFFERS.items())
def test_hears_a_price_as_people_type_it(text, price):
    assert read(text, TABLE).price == Decimal(price)


@pytest.mark.parametrize(
    "text", ["1.2k", "£1,200 ono", "twelve hundred", "1.200", "one thousand two hundred", "would you do 12?"]
)
def test_hears_thousands(text):
    table = Table("buyer", Listing("Sofa", price=1400), Decimal(1400), None, Decimal(1400))
    assert read(text, table).price == 1200


@pytest.mark.parametrize("text", NOT_OFFERS)
def test_other_numbers_are_not_offers(text):
    heard = read(text, TABLE)
    assert heard.price is None
    assert heard.act != "accept"


@pytest.mark.parametrize("text", ASSENT)
def test_plain_assent_accepts(text):
    assert read(text, TABLE).act == "accept"


@pytest.mark.parametrize("text", NOT_ASSENT)
def test_a_yes_word_alone_is_not_assent(text):
    assert read(text, TABLE).act != "accept"


@pytest.mark.parametrize("text", ["ok", "sounds good", "great"])
def test_acknowledging_an_answer_is_not_assent(text):
    assert read(text, replace(TABLE, fresh=False, pressed=False)).act == "negotiate"


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("400 if you deliver", ("delivery",)),
        ("would you take 400? can you ship it?", ("shipping",)),
        ("400 if you throw in a lock", ("extra: lock",)),
        ("400 plus my old console", ("trade",)),
        ("200 now and 200 next week", ("instalments",)),
        ("400 if it has no rust", ("condition: if it has no rust",)),
        ("£400", ("currency: £",)),
        ("400 cash, I'll pick it up", ("cash", "pickup")),
        ("400 if that's ok", ()),
        ("400, no need to deliver", ()),
    ],
)
def test_hears_what_a_price_is_tied_to(text, terms):
    assert read(text, TABLE).terms == terms


@pytest.mark.parametrize("text", ["somewhere around 350-400", "would you take 40000?", "I'll pay 400. jk"])
def test_an_ambiguous_price_is_unclear(text):
    heard = read(text, TABLE)
    assert heard.price is None
    assert "unclear" in heard.cues


@given(st.decimals(1, 1300, places=2))
def test_any_formatted_amount_reads_back(price):
    assert read(f"Would you take {format_money(price, 'USD')}?", TABLE).price == price


@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [*"0159$%k.,-? ", " off", "two ", "hundred ", "half ", "a ", "not ", "٣", "²", " cents"]
        )
    ).map("".join)
)
def test_any_text_reads_as_a_payable_price_or_none(text):
    price = read(text, TABLE).price
    assert price is None or (0 <= price <= 1350 and price == round(price, 2))


def test_agrees_with_the_trusted_validation_labels(real_data):
    judged = judge(read_dialogues(real_data / "craigslist" / "dialogues" / "validation.json"))
    agreed = [one.agrees for one in judged if one.group in TRUSTED]
    assert sum(agreed) / len(agreed) >= 0.97
