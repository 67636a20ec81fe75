"""Reads what a listing says the item cost new: "paid $900", "RRP £120", "$400 when new".

It is the one amount in the text that counts as evidence. Words that sellers also use for their own price
("was", "worth", "cost", "our retail price") are left out, so that the asking price cannot get in this way.
"""

import re

from indexer.masking import SIGN

_AMOUNT = r"(?>(?P<{}>\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{2,9}})(?:\.\d\d)?)(?![,.]?\d|k\b)"
_CUE = (
    r"paid|(?:bought|purchased)(?: \w+){0,6}? (?:for|at)|retail(?:s|ed| value)?|msrp|rrp"
    r"|original(?:ly| (?:purchase |retail )?(?:price|cost))|costs? (?:me|us|new|over)"
    r"|new (?:it|they|these|this)(?:'s|'re| is| are| was| were| costs?| sells? for| go(?:es)? for)"
)
_FILLER = (
    r"(?:[\s:~-]{1,3}(?:price|of|is|was|for|at|over|about|around|nearly|almost|new|sold|approx\.?)){0,3}"
)
_STILL_ASKING = r"(?! ?(?:or best|o\.?[bn]\.?o|firm|cash|per |a month|/mo))"
_STATED = re.compile(
    rf"(?<!our )\b(?:{_CUE}){_FILLER}[\s:~-]{{0,3}}{SIGN} ?{_AMOUNT.format('after')}{_STILL_ASKING}"
    rf"|{SIGN}{_AMOUNT.format('before')}\+? (?:when new|new (?:at|from|in store)|retail\b|msrp|rrp)"
    rf"|(?:was|were|over|about|are|costs?|sells? for) {SIGN}{_AMOUNT.format('new')}\+? (?:brand )?new\b"
)
_AFTER_SIGN = re.compile(rf"{SIGN} ?\d")
_REACH = 70  # characters on either side of an amount


def stated_new_price(text: str) -> float | None:
    """`text` is in lower case."""
    for amount in _AFTER_SIGN.finditer(text):  # far quicker than trying every cue at every place
        start = max(amount.start() - _REACH, 0)
        for found in _STATED.finditer(text, start, amount.end() + _REACH):
            if found.start() <= amount.start() < found.end():  # another amount may be cut short by the window
                return float(found[str(found.lastgroup)].replace(",", "")) or None
    return None
