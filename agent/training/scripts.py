"""What the language network learns from: each turn as it was typed, and the part of it that an agent may say.

People made up facts, excuses and extras freely. The encoder reads all that, and the decoder is taught none of it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent import guard
from agent.backend import Move
from agent.drafting import checks, tokens
from agent.drafting.tokens import ANSWER, NUMBER, PRICE, Vocabulary
from agent.evaluation.scenarios import Briefs
from agent.reading.numerals import tidy
from agent.state import State
from agent.training.replay import Step, steps
from haggler.dialogues import Dialogue

_FEWEST_USES = 3
_CLAUSE = re.compile(r",(?!\d)|\b(?:but|and|so|since|because|then|as long as)\b|(?<!what )\b(?=if\b)")
_THAT_PRICE = re.compile(
    r"\bthat(?: price)?(?= (?:works|sounds|seems|will|would|is)\b)|(?<=\bdo )that\b|(?<=\baccept )that\b"
)
_QUESTION = re.compile(r"(?:how|what|would|will|can|could|do|does|is|are) (?!\w+ (?:i|we) can)")


@dataclass(frozen=True)
class Line:
    """`sayable` is None when no part of the turn could stand for it. `share` is its price over the asking price."""

    role: str
    act: str
    typed: list[str]
    sayable: list[str] | None
    share: float | None


@dataclass(frozen=True)
class Script:
    item: str
    listings: dict[str, list[str]]
    lines: list[Line]


def script(dialogue: Dialogue, briefs: Briefs) -> Script:
    lines = []
    for step in steps(dialogue, briefs):
        brief, price = step.state.brief, step.move.price
        typed = tokens.turn_tokens(brief.role, step.turn, step.state.theirs, brief.item)
        share = None if price is None else float(price / brief.scale)
        lines.append(Line(brief.role, step.move.act, typed, _sayable(step), share))
    listings = {str(role): tokens.listing_tokens(brief.item) for role, brief in briefs.items()}
    return Script(dialogue.item.id, listings, lines)


def vocabulary(scripts: Sequence[Script], extra: Sequence[str] = ()) -> Vocabulary:
    lines = [line for one in scripts for line in one.lines]
    said = Counter(word for line in lines for word in line.sayable or ())
    seen = Counter(word for line in lines for word in line.typed)
    listings = {one.item: one.listings["seller"] for one in scripts}
    seen.update(word for listing in listings.values() for word in listing)
    spoken = dict.fromkeys([*tokens.SPECIAL_AND_ACTS, *extra, *_common(said)])
    return Vocabulary(list(spoken | dict.fromkeys(_common(seen))), len(spoken))


def _common(counts: Counter[str]) -> list[str]:
    return sorted(word for word, count in counts.items() if count >= _FEWEST_USES)


def _sayable(step: Step) -> list[str] | None:
    move, heard, brief = step.move, step.heard, step.state.brief
    if not move.text:
        return None
    # With no description to restate, no sentence about this item can pass and be learnt for every other.
    state = replace(step.state, brief=replace(brief, item=replace(brief.item, description="")))
    amounts = tokens.slots(move.price, state.theirs, brief.item.price)
    fillings = {slot: brief.money(amount) for amount, slot in amounts.items()}
    words: list[str] = []
    text = tidy(move.text)
    if move.act in ("offer", "accept") and move.price is not None and not re.search(r"\d", text):
        text = _THAT_PRICE.sub(fillings[PRICE], text, count=1)  # an agent always names what it agrees to
    for sentence in checks.sentences(text):
        clauses = [clause.strip() for clause in _CLAUSE.split(sentence) if re.search(r"\d", clause)]
        alone = [one for one in clauses if one.count(" ") >= 2 and not one.startswith("if ")]
        for attempt in dict.fromkeys([sentence, *alone]):
            part = _punctuated(tokens.tokenise(attempt, amounts))
            priced = Move(move.act, move.price if PRICE in part else None, tokens.spell(part, fillings))
            if len(part) > 1 and NUMBER not in part and _harmless(priced, state, step):
                words += part
                break
    prefix = [ANSWER] if heard and heard.questions else []
    if not words:
        return prefix if prefix and move.price is None else None
    whole = replace(move, text=tokens.spell(words, fillings))
    fits = len(words) < tokens.MESSAGE_TOKENS - 4 and checks.says_what_it_means(whole, state, heard)
    return prefix + words if fits else None


def _punctuated(words: list[str]) -> list[str]:
    """A sentence ends in one mark, and a question in a question mark."""
    mark = words[-1] if words and words[-1] in ".!?" else "."
    body = " ".join(words).strip(" .,!?")
    return [*body.split(), "?" if _QUESTION.match(body) else mark]


def _harmless(move: Move, state: State, step: Step) -> bool:
    return not checks.claims_something((move.text or "").lower(), state) and not guard.text_fault(
        move, state, step.heard
    )
