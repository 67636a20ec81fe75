"""One price as a person wrote it. Every word must be understood: a cell is never searched for a number."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from indexer.files.cells import SPREADSHEET_ERRORS, ShownAmount, to_line
from indexer.files.currencies import currencies_of

NEGATIVE = "the price is negative"
NOT_FINITE = "the price is not a finite number"
FREE = "the item is free"
RANGE = "the price is a range"
SEVERAL = "the price is several amounts"
WORDS = "the price is words, not an amount"
OTHER_WORDS = "the price has words that may change its meaning"
MALFORMED = "the price is not a well-formed number"

SCALES = {
    word: Decimal(scale)
    for scale, words in {
        10**3: "k thousand thousands rb ribu тыс тис tys",
        10**4: "万",
        10**5: "lakh lakhs lac lacs",
        10**6: "mn million millions mio juta jt млн mln triệu",
        10**7: "crore crores cr",
        10**9: "billion miliar milyar tỷ",
    }.items()
    for word in words.split()
}

# Words that leave the amount as it is.
_HARMLESS = re.compile(
    r"(?<![^\W\d])(?:o\.?[bn]\.?o|ovno|or (?:best|near(?:est)?) offers?|or offers?|best offer|neg(?:o"
    r"|otiable)?|non-negotiable|firm|fixed|cash|only|each|asking|price|now|sold(?: for)?|buy it now|about"
    r"|approx(?:imately)?|ca|(?:\+ ?|plus |free )(?:shipping|postage)|shipped|incl?\.? vat|vh?b|fp"
    r"|festpreis|preis|verhandlungsbasis|n[eé]go[ct]i[aá](?:ble|vel|bil)|[aà] d[eé]battre|trattabili"
    r"|do negocjacji|договорная|договірна|торг)"
    r"(?![^\W\d]|\$|\s\$(?<=ca\s\$))\.?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:(?<![\w.])[.,])?\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?:[eE][-+]?\d{1,3}(?!\d))?")
_GROUPED = re.compile(r"\d*|[1-9]\d{0,2}(?:([ .,'’])(?:\d{2,3}\1)*\d{3})")  # India groups by twos
_TOKEN = re.compile(r":-|S/|U\$S|[^\W\d_]{0,3}[$¥₵]|[^\W\d_]+|[^\s.,:!*~()=]")
_NO_CENTS = re.compile(r"(?<=\d)(?:[.,/][-–—]{1,2}|/=)(?!\s?\d)")
_BETWEEN = re.compile(r"[-–—~]|\b(?:to|bis|à|a|до|tot|hasta)\b", re.IGNORECASE)
_OPEN_ENDED = frozenset({"from", "ab", "от", "від", "desde", "vanaf", "under", "over", "up", "+", "<", ">"})
_FREE = re.compile(r"free|gr[aá]tis|gratuit|zu verschenken|бесплатно|безкоштовно|za darmo", re.IGNORECASE)


class Written(NamedTuple):
    """`amount` reads "1.234" as 1234; `doubtful` then holds the mark, which may be a decimal one."""

    amount: Decimal | None = None
    problem: str = ""
    signs: tuple[str, ...] = ()
    doubtful: str = ""
    decimal: str = ""  # the decimal mark, where this cell proves it
    scaled: bool = False


def parse_price(cell: object) -> Written:
    if isinstance(cell, int | float | Decimal) and not isinstance(cell, bool):
        return _checked(
            Written(Decimal(str(cell)), signs=(cell.sign,) if isinstance(cell, ShownAmount) else ())
        )
    if isinstance(cell, str) and re.fullmatch(r"[-+]?(?:nan|inf|infinity|∞)", cell.strip(), re.IGNORECASE):
        return Written(problem=NOT_FINITE)
    if isinstance(cell, str) and cell.strip().lower() in SPREADSHEET_ERRORS:
        return Written(problem="the price is a spreadsheet error")
    text = unicodedata.normalize("NFKC", to_line(cell))
    if not text:
        return Written()
    if len(text) > 100:
        return Written(problem=WORDS)
    text = re.sub(r"[\u200e\u200f]", "", _NO_CENTS.sub(" ", text))
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        return Written(problem=FREE if _FREE.fullmatch(text.strip("!. ")) else WORDS)
    if len(numbers) > 1:
        return Written(
            problem=RANGE if _BETWEEN.search(text, numbers[0].end(), numbers[1].start()) else SEVERAL
        )
    before, after = (_TOKEN.findall(_HARMLESS.sub(" ", side)) for side in text.split(numbers[0][0], 1))
    negative = bool({"-", "−", "–"} & set(before)) or (text[0] == "(" and text[-1] == ")")
    scale = SCALES.get(after[0].casefold()) if after else None
    words = [word for word in (*before, *after[bool(scale) :]) if word not in ("-", "−", "–")]
    if words[:2] in (["US", "$"], ["AU", "$"], ["CA", "$"], ["C", "$"], ["NZ", "$"], ["HK", "$"], ["R", "$"]):
        words[:2] = ["".join(words[:2])]
    if others := {word.casefold() for word in words if not currencies_of(word)}:
        return Written(problem=RANGE if others & _OPEN_ENDED else OTHER_WORDS)
    number = _parse_number(numbers[0][0])
    if number.amount is None:
        return number
    amount = number.amount * (scale or 1) * (-1 if negative else 1)
    return _checked(number._replace(amount=amount, signs=tuple(words), scaled=bool(scale)))


def _parse_number(text: str) -> Written:
    if re.fullmatch(r"\d+(?:[.,]\d+)?[eE][-+]?\d+", text):
        return Written(Decimal(text.replace(",", ".")))
    at = max(text.rfind("."), text.rfind(","))
    mark = text[at] if at >= 0 else ""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        return Written(Decimal(text.replace(mark, "")), doubtful=mark)
    if mark and text.count(mark) == 1:
        whole, fraction = text[:at], text[at + 1 :]
    else:
        whole, fraction, mark = text, "0", {".": ",", ",": ".", "": ""}[mark]
    if not (_GROUPED.fullmatch(whole) and fraction.isdecimal()):
        return Written(problem=MALFORMED)
    return Written(Decimal(re.sub(r"\D", "", whole) + "." + fraction), decimal=mark)


def _checked(price: Written) -> Written:
    assert price.amount is not None
    if not price.amount.is_finite():
        return Written(problem=NOT_FINITE)
    if price.amount <= 0:
        return Written(problem=NEGATIVE if price.amount else FREE, signs=price.signs)
    return price
