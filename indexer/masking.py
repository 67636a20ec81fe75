"""Cuts money out of a listing's text, so that no model sees the asking price.

It judges from the text alone. Were it told the price field, the value would depend on that field.
"""

import re
import unicodedata

_NUMBER = r"\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?:\s?k\b|[.,]-)?"
SIGN = r"[$£€¥₹₴₽₩₺₱₪₫฿]"
_CODE = r"(?:usd|gbp|eur|cad|aud|nzd|chf|inr|pkr|idr|pln|uah|sek|nok|dkk|jpy|brl|mxn|zar|aed)"
_UNIT = (
    r"(?:[%\"”″'’/x×]|(?:gb|tb|mb|mi|miles?|km|mm|cm|inch(?:es)?|ft|feet|sq|lbs?|kg|watts?|hours?|days?|weeks?"
    r"|months?|years?|yrs?|times?|owners?|left|orig\w*|bed\w*|bath\w*|br|speed|seat\w*|pieces?)\b)"
)
# Words that make a price of the number after them, and of the number before them.
_LEAD = (
    r"(?:ask(?:ing)?|priced?|prices|costs?|rent|deposit|paid|pay|worth|retail(?:s|ed|ing)?|msrp|rrp|reduced"
    r"|sell(?:ing)?(?: it| them| this)? (?:for|at)|yours for|go for|looking for|less than|offers? (?:over|around|of)"
    r"|preis|prix|precio)"
    r"(?:[\s:=~-]{1,4}(?:price|is|was|of|for|at|to|only|just|now|about|around|over|firm)\b){0,3}[\s:=~-]{0,4}"
)
_WEAK_LEAD = r"(?:only|just|now|was|for|take|want|firm(?: at| on)?)[\s:]{1,3}"
_TRAIL = (
    rf"(?:{SIGN}|(?:{_CODE}|dollars?|dlls|bucks|quid|pounds?|euros?|rupees?|zł|kr|грн|руб|o\.?[bn]\.?o|ovno|vhb|vb"
    r"|or (?:best|near|offer|trade)\w*|firm|cash|takes (?:it|them|all)|negotiable|neg|shipped|posted|each"
    r"|(?:per|a|/) ?(?:month|mo|week)|pcm)\b)"
)
_END = r"(?![\w]|[.,]\d)"
_MONEY = re.compile(
    rf"(?:{SIGN}+|\b(?:{_CODE}|rp\.?|rs\.? ))\s{{0,2}}{_NUMBER}{SIGN}*"
    rf"|\b(?P<lead>{_LEAD})(?>{_NUMBER})(?! ?{_UNIT}){_END}"
    rf"|\b(?P<weak>{_WEAK_LEAD})(?=\d\d)(?>{_NUMBER})(?=\s*(?:[.,;!)*\n]|$))"
    rf"|(?<![\w.,])(?>{_NUMBER})(?:\s{{0,2}}{SIGN}+(?!\s?\d)|(?=\s{{0,2}}(?!{SIGN}){_TRAIL}))"
    rf"|(?<![\w.,])\d[\d,]*\.00{_END}"
    rf"|(?<=\s[-–—@])\s*(?!19\d\d|20[0-3]\d)\d[\d,]*[059]\s*$",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")


def mask_money(text: str) -> str:
    """The text without its amounts, and with single spaces."""
    text = unicodedata.normalize("NFKC", text)
    if _DIGIT.search(text):
        text = _MONEY.sub(r"\g<lead>\g<weak> ", text)
    return " ".join(text.split())
