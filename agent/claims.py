"""Finds what a reply asserts, for the guard.

A sentence is supported if it quotes the listing or the notes, restates one of their sentences, or uses only
the words of haggling. Anything else counts as made up: a list of forbidden claims could never be complete.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from agent import facts
from agent.reading.numerals import Numeral, tidy
from agent.reading.prices import figures
from agent.reading.terms import SERVICES
from agent.state import Brief, State
from haggler.valuation import Comparable

_HAGGLING = facts.stems(
    """accept acceptable afford afraid after afternoon again agree agreed ah already alright answer anyway
    apart appreciate arrangements aside ask asking assistant automated available awesome back bargain
    because before best better between bit both bucks budge budget but buy buyer buying bye call can't
    check cheers close closer coming comparison compromise confirm consider cool couldn't counter
    counteroffer course day deal decide definitely details didn't difference direction doesn't doing
    dollars don't down drop either else elsewhere enough euros even exact expensive fair far figure
    final fine firm follow getting glad go going goodbye gotta great guess half halfway happy haven't
    hear help here here's high higher highest hmm hold honestly hope hoping however i'll i've interest
    interested into isn't keep last least leave leaving less let's letting limit listed listen listening
    listing little look looking love low lower lowest luck make max maybe mean meet message middle mind
    morning most move moving myself near nearly negotiable negotiate nice no nope not noted nothing now
    number off offer offering offhand oh only open our out over pass pay paying perfect perhaps pleasure
    point pounds price pricey problem propose proposing purchase question questions quite raise rather
    ready reasonable replying rest right rush said sale saw say says see seem sell seller selling send
    settle shall should similar sold someone something sorry sound sounds spend split stand stands stay
    staying steep step stick stretch suppose take talk that's then think thinking though thought time
    too touch try understand understood unfortunately up wait way we'll we're we've welcome well went
    willing wish without won't wonderful work works wouldn't writing yeah yes yet you'd you'll you're
    you've yours"""
)
_DISCLAIMER = re.compile(
    r"(?:sorry,? )?i (?:can't|won't|don't) (?:offer|take|promise|agree to|deal in|do|know|deliver|"
    r"ship)(?: (?!but|and|except)[\w']+){0,4}\W*"
)
_CLAIM_IN_PLAIN_WORDS = re.compile(
    r"\b(?<!make )(?:it|they|everything|this|all)(?: all| still)? (?:works?|looks?)\b(?! for)|"
    r"\b(?:it's|it is|they're|they are|everything is|all) (?:\w+ )?(?:perfect|great|fine|nice|"
    r"good)\b(?! (?:deal|price|offer|by|with))|"
    r"\b(?:no|any|without) problems\b|\bi(?:'ll| can| will| could) (?:come|get it|send it|"
    r"meet you) (?:to you|there|over|now|at your)|\b(?:someone|somebody) else\b|"
    r"\b(?:it|this) (?:has|comes|is only|was only)\b|\bi (?:have|got) (?:\w+ )?offers?\b|"
    r"\bi (?:only )?(?:paid|bought)"
)
_BARE_ANSWER = re.compile(
    r"(?:yes|yeah|nope|sure|definitely|of course(?!, take)|no(?! problem| rush)|(?:it|they|i) (?:is|"
    r"does|are|do|has|can|will)(?:n't| not)?\W*$)"
)
_PROMISE = re.compile(r"\b(?:throw|toss)\w* |\binclud|\bfor free\b|\bcomes? with\b")
_NEGATION = re.compile(r"n't\b|\b(?:no|not|never|without|nothing)\b")


def is_idiom(numeral: Numeral) -> bool:
    """ "A similar one" names no amount."""
    return numeral.spelled and numeral.value == 1 and not numeral.sign


def without_quotations(plain: str, brief: Brief, cited: Sequence[Comparable]) -> str:
    """The reply's own words: what is left once whole sentences of the listing and the notes are cut out."""
    for one in cited:
        plain = plain.replace('"' + tidy(one.title.replace('"', "''")) + '"', " ")
    for quoted in sorted((fact.plain.rstrip(".!;,: ") for fact in facts.known(brief)), key=len, reverse=True):
        if quoted in plain:
            plain = re.sub(rf'(?:^|(?<=[.!?"] )|(?<=")){re.escape(quoted)}(?:[.!]+"?|"|$)', ". ", plain)
    return plain


def proposed(plain: str, state: State) -> set[Decimal]:
    """The prices that the other side would take these words to propose."""
    return {figure.value for figure in figures(plain, state.table(own=True)) if figure.use == "proposal"}


def unsupported(plain: str, brief: Brief, *, asked: bool = False) -> str | None:
    """The first sentence that states a fact or promises an extra without support.

    When a question was `asked`, a bare yes or no states a fact too.
    """
    title = facts.stems(tidy(brief.item.title))
    for sentence in re.findall(r"(?:[^.!?]|\.(?=\d))+[.!?]*", plain):
        sentence = sentence.strip()
        if _DISCLAIMER.fullmatch(sentence) or (brief.role == "buyer" and _only_asks(sentence)):
            continue
        promised = [kind for kind, pattern in SERVICES.items() if pattern.search(sentence)]
        if facts.refused_terms(tuple(promised), brief):
            return sentence[:80]
        novel = {stem for stem in facts.stems(sentence) - _HAGGLING - title if not stem.isdigit()}
        if asked and _BARE_ANSWER.match(sentence) and not re.search("available|interested", sentence):
            novel.add("yes or no")
        if not (novel or _CLAIM_IN_PLAIN_WORDS.search(sentence) or _PROMISE.search(sentence)):
            continue
        if not any(_restates(sentence, fact, title) for fact in facts.known(brief)):
            return sentence[:80]
    return None


def _only_asks(sentence: str) -> bool:
    """A buyer may ask anything about the item, so long as the question offers nothing."""
    return sentence.endswith("?") and not re.search(r"\b(?:i|i'll|i'd|my|we)\b", sentence)


def _restates(sentence: str, fact: facts.Fact, title: frozenset[str]) -> bool:
    said = facts.stems(sentence) - title - {"yes"}
    return bool(said) and said <= fact.stems and _negated(sentence, said) == _negated(fact.plain, said)


def _negated(plain: str, subject: frozenset[str]) -> set[str]:
    """Which of the subject's words follow a negation in their clause."""
    clauses = (_NEGATION.split(clause, maxsplit=1) for clause in re.split(r"[,;]| but ", plain))
    return {stem for parts in clauses if len(parts) == 2 for stem in facts.stems(parts[1]) & subject}
