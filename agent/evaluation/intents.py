"""Labels each turn with an intent, by rules after He et al. 2018. The first rule that matches wins."""

import re

from agent.evaluation.transcripts import Line, Transcript
from agent.reading.numerals import tidy

_VAGUE = re.compile(
    r"\btoo (?:high|low|much|steep)\b|\b(?:lowest|highest)\b|\b(?:come|go) (?:down|up|(?:any )?(?:lower|higher))\b"
)
_QUESTION = re.compile(r"\?|^(?:how|what|when|where|why|which|who|is|are|do|does|did|can|could|would|will)\b")
_ASSENT = re.compile(
    r"\b(?:deal|sold|agreed?|sounds (?:good|great|fair)|(?:that|it) works|i can do that|i'll take it)\b|"
    r"^\W*(?:ok|sure|great|perfect|alright|fine)\W*$"
)
_NEGATION = re.compile(r"n't\b|\b(?:no|not|nope|never|nothing)\b")


def intents(transcript: Transcript) -> list[str]:
    found: list[str] = []
    named: dict[str, float] = {}
    for line in transcript.lines:
        found.append(_intent(line, named, found[-1] if found else None))
        if line.price is not None:
            named[line.role] = line.price
    return found


def _intent(line: Line, named: dict[str, float], last: str | None) -> str:
    plain, priced = tidy(line.text), line.price is not None
    negated = bool(_NEGATION.search(plain))
    rules = (
        (line.action, line.action != "message"),
        ("intro", last is None and not priced),
        ("init-price", priced and not named),
        ("vague-price", not priced and not re.search(r"\d", plain) and _VAGUE.search(plain)),
        ("counter-price", priced and line.price not in named.values()),
        ("insist", priced and line.price == named.get(line.role)),
        ("inquiry", _QUESTION.search(plain)),
        ("agree", priced or (_ASSENT.search(plain) and not negated)),
        ("inform", last == "inquiry"),
        ("disagree", negated),
    )
    return next((intent for intent, matches in rules if matches), "unknown")
