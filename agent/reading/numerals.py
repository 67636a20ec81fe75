"""Finds the numbers in a text, however they are written, and says which are marked as money."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from haggler.money import symbol

OWN = "¤"  # stands for the item's own currency, where that has no sign known here

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
    | {"fourty": 40}
)
_SCALES = {"hundred": 100, "k": 1000, "thousand": 1000, "grand": 1000, "lakh": 10**5, "million": 10**6}
_CURRENCIES = {
    "$": "$", "usd": "$", "dollar": "$", "buck": "$", "£": "£", "gbp": "£", "pound": "£", "quid": "£",
    "€": "€", "eur": "€", "euro": "€", "¥": "¥", "jpy": "¥", "yen": "¥", "₹": "₹", "inr": "₹", "rs": "₹",
    "rupee": "₹", "peso": "peso", OWN: OWN, "cent": "cent",
}  # fmt: skip

_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
_NUMERAL = re.compile(
    rf"""(?:(?P<before>[$£€¥₹¤]|\b(?:usd|gbp|eur|rs\.?))\ ?)?
    (?:(?P<digits>(?:\d{{1,3}}(?:,\d{{3}}(?!\d))+|\d,\ \d{{3}}(?!\d)|\d\d,\ \d00(?!\d))(?:\.\d\d?(?!\d))?
        |\d{{1,3}}(?:\.\d{{3}}(?!\d))+(?:,\d\d(?!\d))?
        |\d{{1,2}}\ \d\d0(?![\d,])
        |\d+(?:[.,]\d\d?(?!\d))?)
       (?:\ ?(?P<scale>{_SCALE})\b)?
      |\b(?P<words>(?:{_WORD}|(?:half\ )?a(?=\ (?:hundred|thousand|grand|dollar|buck))|hundred)
        (?:[ -](?:and\ a\ half|(?:(?<=hundred\ )and\ |(?<=thousand\ )and\ )?(?:{_WORD})|{_SCALE})\b){{0,8}})\b)
    (?:\ ?(?P<after>[$£€¥₹¤](?!\ ?\d)|%|percent\b|per\ cent\b
        |(?:usd|dollar|buck|gbp|pound|quid|euro|eur|jpy|yen|inr|rupee|peso|cent)s?\b))?""",
    re.VERBOSE,
)
_NOT_AMOUNTS = re.compile(
    r"""https?://\S+|www\.\S+|(?<!\S)\S+@\w\S*\.[a-z]\S*                  # links and addresses
    |(?<![\d$£€])(?:\+?\d{1,2}[ .-])?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}\b     # phone numbers
    |\b\d{3}[ .-]\d{4}\b(?<!0)|\b\d{3}[ .-]0\d{3}\b|\+\d[\d ()-]{7,16}\d|\b0\d[\d -]{6,12}\d
    |\b\d{1,2}:\d\d\b|\b\d{1,2}/\d{1,2}(?:/\d{2,4})?\b|\b\d{4}-\d\d-\d\d\b # times, dates and fractions
    """,
    re.VERBOSE,
)
_MOST_DIGITS = 14
_SHORTHAND = {
    "u": "you", "ya": "you", "ur": "your", "r": "are", "im": "i'm", "ill": "i'll", "id": "i'd", "ive": "i've",
    "cant": "can't", "cannot": "can't", "wont": "won't", "dont": "don't", "doesnt": "doesn't",
    "isnt": "isn't", "wouldnt": "wouldn't", "couldnt": "couldn't", "didnt": "didn't", "thats": "that's",
    "whats": "what's", "hows": "how's", "lets": "let's", "youre": "you're", "theyre": "they're",
    "its": "it's", "bout": "about", "abt": "about", "wud": "would", "cud": "could", "pls": "please",
    "plz": "please", "thx": "thanks", "gonna": "going to", "wanna": "want to", "okay": "ok",
}  # fmt: skip


@dataclass(frozen=True)
class Numeral:
    value: Decimal
    start: int
    end: int
    sign: str = ""  # the currency that it was marked with, such as "$"
    percent: bool = False
    spelled: bool = False
    scaled: bool = False  # "1.2k", "two grand"


def tidy(text: str) -> str:
    """Lower case, plain punctuation, single spaces and spelled-out shorthand: what the patterns expect."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff*_]", "", text)
    text = re.sub(r"[–—]", "-", re.sub(r"[’‘`´]", "'", text))
    text = re.sub(r"\s+", " ", re.sub(r"[\r\n]+", " . ", text.strip()))
    text = re.sub(r"\b(about|for|do|take|offer|pay|to)(?=\d\d)", r"\1 ", text)
    text = re.sub(r"(?<=\d)\. (?=(?:00|50|99)(?:[?.!]|$| dollars))", ".", text)
    return re.sub(r"[a-z']+", lambda word: _SHORTHAND.get(word[0], word[0]), text)


def localised(plain: str, currency: str) -> str:
    """Tidied text in which "CHF 400", "CA$400" and "400 chf" are marked as money."""
    sign = symbol(currency).strip().lower()
    if not sign or sign in _CURRENCIES:
        return plain
    names = f"(?:{re.escape(sign)}|{currency.lower()})"
    return re.sub(rf"(?<![a-z]){names}(?= ?\d)|(?:(?<=\d)|(?<=\d )){names}(?![a-z])", OWN, plain)


def numerals(text: str) -> list[Numeral]:
    """The numbers in tidied text, leaving out phone numbers, times of day, dates and links."""
    text = _NOT_AMOUNTS.sub(lambda found: "#" * len(found[0]), text)
    found = []
    for match in _NUMERAL.finditer(text):
        if match["digits"] and len(match["digits"]) > _MOST_DIGITS:
            continue
        words, mark = match["words"], match["before"] or match["after"] or ""
        value = _spelled(words) if words else _written(match["digits"]) * _SCALES.get(match["scale"], 1)
        percent = (match["after"] or "").startswith(("%", "per"))
        sign = "" if percent or not mark else _CURRENCIES.get(mark.rstrip(".")) or _CURRENCIES[mark[:-1]]
        if sign == "cent":
            value, sign = value / 100, "$"
        scaled = bool(match["scale"] or (words and words.split()[-1] in _SCALES))
        found.append(Numeral(value, match.start(), match.end(), sign, percent, bool(words), scaled))
    return found


def _written(digits: str) -> Decimal:
    """One or two digits after the last separator are a fraction. Three are thousands, in any locale."""
    fraction = re.search(r"[.,](\d\d?)$", digits)
    whole = re.sub(r"\D", "", digits[: fraction.start()] if fraction else digits)
    return Decimal(f"{whole}.{fraction[1]}" if fraction else whole)


def _spelled(words: str) -> Decimal:
    total, part = Decimal(0), Decimal(0)
    words = words.replace("and a half", "half").replace("half a", "half")
    for word in re.split(r"[ -]", words):
        if word == "half":
            part += Decimal("0.5")
        elif word == "hundred":
            part = (part or 1) * Decimal(100)
        elif word in _SCALES:
            total, part = total + (part or 1) * Decimal(_SCALES[word]), Decimal(0)
        elif word != "and":
            value = _WORDS.get(word, 1)
            part = part * 100 + value if 0 < part < 100 and value >= 10 else part + value  # "two fifty"
    return total + part
