"""What the model is asked, and whether its answer still means what the draft did.

The prompt holds the title and the draft, which the other party would see anyway. It holds no message of theirs, so
they cannot give the model orders.
"""

import re
from dataclasses import replace
from decimal import Decimal

from agent import facts
from agent.claims import is_idiom
from agent.drafting.checks import claims_something, is_garbled, sentences
from agent.reading.message import read
from agent.reading.numerals import numerals, tidy
from agent.state import State
from agent.wording.phrases import PHRASES
from haggler.negotiation import Turn

_TITLE_CHARS = 120
_SPARE_CHARS = 100
_INSTRUCTIONS = (
    "You are an editor. The {role} of a second-hand item ({title}) is haggling over its price, and gives you "
    "drafts of their own messages. Reword each draft in short, friendly, everyday words, with the same meaning "
    "and the same prices. Add no facts, reasons, promises or numbers. Do not answer the draft: give only its "
    "new wording."
)
# Drafts and their rewordings. A small model follows examples better than instructions.
_EXAMPLES = (
    ("I appreciate you moving. Could you do $65?", "Thanks, that helps. How about $65?"),
    ("I hear you. I'll hold at $120.", "I understand, but I'd like to stick with $120."),
    ("Sorry, $40 is too far off for me. I could do $75.", "I'm afraid $40 won't work. Would $75 be okay?"),
    ("$900 works for me. It's a deal.", "Great, it's a deal at $900. Thank you!"),
    ("Hi there. What do you think of $18?", "Hello! How does $18 sound?"),
    ("We're close. I could do $210.", "We're nearly there. I'd be happy with $210."),
)
# Phrases that tell the other party something which a rewording must not lose.
_TELLING = tuple(
    phrase.partition(", replying")[0]
    for key, phrases in PHRASES.items()
    if key.startswith(("no ", "robot", "unknown", "unarranged", "available", "claimed"))
    for phrase in phrases
)
_PAUSE = re.compile(r'(?:(?<=[.!?])|(?<=[.!?]")) ')
_THOUGHTS = re.compile(r"^\s*<think>.*?</think>", re.DOTALL)
_AGREEING = re.compile(r"\b(?:deal|sold|agreed?|accept|it is|it's yours|works for me|i'll take it)\b")
_CLAUSE_END = re.compile(r"[,;:] | (?:but|so|and) ")
_REFUSING = re.compile(
    r"(?<!n't )(?<!not )\b(?:too|bit|little) (?:low|high|far|much|steep|more|less)\b|\bstretch\b|"
    r"\b(?:won't|doesn't) work\b|\b(?:can't|cannot) (?:do|take|accept|pay)\b|\bhoping (?:for more|to pay less)\b"
)
_DOUBTING = re.compile(r"n't\b|\?|\b(?:no|not|never|cannot|but|if|sorry|unless)\b")


def divided(draft: Turn, state: State) -> tuple[str, str]:
    """The draft up to its last answer, refusal or quotation, which must stay as it is; and the rest."""
    text, noted = draft.text, [fact.text for fact in facts.known(state.brief) if fact.noted]
    parts = ['"', *(re.escape(part.rstrip(".!;,: ")) for part in (*noted, *_TELLING))]
    ends = [found.end() for part in parts for found in re.finditer(part, text, re.IGNORECASE)]
    if not ends:
        return "", text
    pause = _PAUSE.search(text, max(ends))
    return (text[: pause.start()], text[pause.end() :]) if pause else (text, "")


def prompt(wording: str, state: State) -> list[dict[str, str]]:
    title = " ".join(state.brief.item.title[:_TITLE_CHARS].split())
    messages = [{"role": "system", "content": _INSTRUCTIONS.format(role=state.brief.role, title=title)}]
    for draft, reworded in _EXAMPLES:
        messages += [_task(draft), {"role": "assistant", "content": reworded}]
    return [*messages, _task(wording)]


def _task(draft: str) -> dict[str, str]:
    return {"role": "user", "content": f"Rewrite my message in slightly different words.\nDraft: {draft}"}


def cleaned(text: str) -> str:
    """On one line, without a reasoning model's thoughts or quotation marks around the whole."""
    text = " ".join(_THOUGHTS.sub("", text).split())
    return text[1:-1] if re.fullmatch(r'["“][^"“”]+["”]', text) else text


def drift(text: str, wording: str, draft: Turn, state: State) -> str | None:
    """How the text departs from the planner's wording. Whether it breaks a rule is for the guard to say."""
    if not text or len(text) > 2 * len(wording) + _SPARE_CHARS:
        return "wrote nothing, or far too much"
    new = [one for one in sentences(text) if one not in sentences(wording)]
    if any(is_garbled(one, state) or claims_something(one, state) for one in new):
        return "added a claim, or spoke for the other side"
    if any(_misplaces_a_price(clause, draft.price) for one in new for clause in _CLAUSE_END.split(one)):
        return "turned down its own price, or put up another"
    if draft.act == "accept":
        faithful = bool(_AGREEING.search(tidy(text))) and not any(map(_DOUBTING.search, new))
    else:
        faithful = _meaning(text, state) == _meaning(wording, state)
    return None if faithful else "changed the meaning"


def _misplaces_a_price(clause: str, own: Decimal | None) -> bool:
    """Small models swap the two sides' prices. Any but the move's own may be named only to turn it down."""
    refusing = bool(_REFUSING.search(clause)) and not clause.endswith("?")
    return any((numeral.value == own) == refusing for numeral in numerals(clause) if not is_idiom(numeral))


def _meaning(text: str, state: State) -> tuple[str, Decimal | None, tuple[str, ...], bool, frozenset[str]]:
    """What the other side would take from these words."""
    heard = read(text, replace(state.table(own=True), fresh=True, pressed=True))
    act = heard.act if heard.act in ("accept", "quit") else "bargain"
    return act, heard.price, heard.terms, heard.final, heard.cues & {"unclear", "lukewarm", "tentative"}
