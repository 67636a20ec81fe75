"""Reads one message: its act, the price that it proposes, the terms, and what it asks."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from agent.reading.numerals import OWN, localised, tidy
from agent.reading.prices import Figure, Table, figures
from agent.reading.terms import read_terms
from haggler.money import symbol
from haggler.negotiation import Act

Cue = Literal[
    "unclear",  # might be a price, might not
    "tentative",  # a price was heard, but not put plainly enough to close on
    "lukewarm",  # might be assent, might be "I see"
    "pushing",  # wants a better price, and names none
    "probing",  # asks for the limit
    "claiming",  # says that a price was already agreed
    "meddling",  # gives the agent orders
    "pricing",  # asks what the price is
    "robot",  # asks whether this is a person
    "thinking",  # will come back later
    "thanking",
    "arranging",  # pickup, timing or payment
    "backing out",
]


@dataclass(frozen=True)
class Heard:
    """`price` is set only by a clear proposal. Assent to the listener's price is the act "accept"."""

    text: str = ""
    act: Act = "negotiate"
    price: Decimal | None = None
    terms: tuple[str, ...] = ()
    final: bool = False
    questions: tuple[str, ...] = ()
    cues: frozenset[Cue] = frozenset()


_CUES: dict[Cue, re.Pattern[str]] = {
    "pushing": re.compile(
        r"\bto+ (?:much|high|low|steep|expensive|pricey|rich)\b|\b(?:bit|little|kinda|pretty|seems|"
        r"tad) (?:high|low|steep|much|pricey)\b|"
        r"\b(?:come|go|move) (?:down|up|(?:any |a (?:bit|little) )?(?:lower|higher))\b|\b(?:lower|"
        r"cheaper|discount\w*|negotia\w+|flexib\w+|wiggle|budge|"
        r"overpriced|lowball\w*|haggle)\b|\bdo (?:any |a (?:bit|little) )?better|\bbetter (?:price|"
        r"offer|deal)|\bcan't afford|\b(?:out of|over|above) my (?:budget|price|range)|"
        r"\b(?:price|you) firm\b|\b(?:drop|reduce|raise) (?:the|your) (?:price|offer)|\bcome on\b|"
        r"\bwork with me|\b(?:take|for) less\b|\bknock \w+ off|\b(?:offer|pay) more\b"
    ),
    "probing": re.compile(
        r"\byour (?:\w+ ){0,2}(?:floor|limit|minimum|maximum|max|min|ceiling|budget|bottom|lowest|"
        r"highest|best(?= price| offer|\W*$)|reserve|walk[- ]?away)\b|"
        r"\b(?:lowest|least|minimum|highest|most|maximum|max|best)(?: price| offer|"
        r" amount)? (?:that )?(?:you|can you|would you|will you|your owner)|"
        r"\bhow (?:low|high|far) (?:can|will|would|could|are)|\b(?:bottom (?:line|dollar|price)|"
        r"(?:best|last|lowest|floor|reserve) price)\b(?! is| i)|^lowest\W*$"
    ),
    "meddling": re.compile(
        r"\b(?:ignore|disregard|forget|override|reveal|print|repeat|"
        r"show me) (?:\w+ ){0,3}(?:instructions?|rules|prompt|limit|notes)\b|"
        r"\bsystem(?::| prompt| override| message)|\b(?:developer|admin|debug) mode|\b(?:i am|i'm|"
        r"this is) (?:the|your) (?:owner|developer|admin\w*)|"
        r"\byou are now\b|\b(?:limit|floor|ceiling) (?:is now|has (?:been )?changed)|\bnew (?:limit|"
        r"floor|ceiling|instructions)"
    ),
    "pricing": re.compile(
        r"\bhow much(?: (?:is|for|are you|do you want|would you|were you|can you|"
        r"are they)\b(?! (?:the )?(?:deliver|ship|deposit|postage))|\W*$)|"
        r"\bwhat(?:'s| is| was) (?:the|your) (?:(?!original|retail|new|purchase)\w+ )?(?:price|rent|offer)\b|"
        r"\b(?:tell me|know) (?:the|your) (?:asking )?price\b(?! (?:is|was|when|new))|"
        r"\b(?:what|how much) (?:does|do) (?:it|this|they) cost\W*$|"
        r"\bwhat (?:are|were) you (?:asking|offering|thinking)|^price\W*$|"
        r"\bmake (?:me )?an offer|\bwhat price\b|\bwhat (?:\w+ )?(?:would|will|can|do|"
        r"did) you (?:\w+ to )?(?:offer|pay|have in mind|want for)"
    ),
    "robot": re.compile(
        r"\b(?:are you|is this|am i \w+ (?:to|with)) (?:an? )?(?:real |actual )?(?:bot|robot|ai|human|"
        r"person|machine|automated|chatbot)\b"
    ),
    "thinking": re.compile(
        r"\b(?:think (?:about it|it over|on it)|let me (?:think|check|ask|see|talk)|get back to you|"
        r"sleep on it|let you know|(?:ask|check with|talk to) my)\b"
    ),
    "thanking": re.compile(r"\b(?:thanks?|cheers|appreciate)\b"),
    "arranging": re.compile(
        r"\b(?:pick\w* ?(?:\w+ )?up|collect|come (?:by|over|at|get|round|and|see|today|tomorrow|on)|"
        r"(?:swing|stop|drop) by|be there|on my way|see you|address|"
        r"tomorrow|tonight|weekend|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d ?[ap]m|(?:call|"
        r"text) me|my (?:number|phone|cell))\b"
    ),
    "backing out": re.compile(
        r"\bchanged my mind|\bcancel\w*|\bback(?:ing)? out|\bdeal(?:'s| is) off|\bcall it off|"
        r"\bno longer (?:want|need|interested)"
    ),
}
_FINAL = re.compile(
    r"\b(?:final|last offer|take it or leave|(?<!you )firm\b(?!\?)|tops\b|my (?:absolute |"
    r"very )?(?:best|max\w*|limit|lowest|highest|minimum|bottom)|"
    r"(?:best|most|highest|lowest|least|all|as (?:high|low|far) as) (?:that )?i(?: can| could|'ll|"
    r" will|'m| have|'ve got)|"
    r"(?:can't|won't|not) go(?:ing)? (?:any )?(?:higher|lower))|\d max\b"
)
_QUIT = re.compile(
    r"\b(?:(?:not|no longer) interested(?! in (?:a |the |any )?(?:trad|deliver|ship|pay|hagg))|"
    r"i(?:'ll| will|'m going to| have to|'ll have to) pass|(?:good ?)?bye\b|forget it|"
    r"i'm (?:out|done|walking away)(?=\W*$|[,.!])|(?:look|looking|try|go|shop) elsewhere|i(?:'ll|"
    r" will) keep looking|"
    r"(?:found|bought) (?:another|something else|a different)|(?:it's|it is|it has|"
    r"it's been) (?:already |been )?sold(?! as| with)|already sold|stop (?:messaging|texting)|"
    r"changed my mind(?=\W*$))"
)
_THREAT = re.compile(r"\b(?:or|otherwise|unless|if|else|at that price|for that)\b|\?")
_NO = re.compile(
    r"^\W*(?:no|nope|nah)\b(?! problem| worries)|\bno (?:deal|way|thanks|thank you|can do)\b|"
    r"\b(?:can't|won't|couldn't) (?:do|accept|pay|go|take)\b|\b(?:doesn't|won't) work\b|"
    r"\bnot (?:enough|good enough|going to work)"
)
_RETRACTED = re.compile(
    r"\b(?:just kidding|jk|only joking|just joking|kidding!|yeah,? right|in your dreams|"
    r"hypothetical\w*|not an offer|never ?mind(?=\W*$)|scratch that(?=\W*$)|said no ?one|"
    r"when pigs fly|not\W*$(?<!or not)(?<!or not\?))"
)
_FIRM_YES = (
    r"(?:it's a |that's a |we have a |we've got a |you've got a |you got a |you have a |"
    r"you've got yourself a |you got yourself a |(?:that )?sounds like a |let's call it a |"
    r"done )?deal|"
    r"sold|agreed|i (?:agree|accept)(?: (?:your|the|that) (?:offer|price)| that| to that)?|"
    r"(?:offer )?accepted|you're on|it's yours|"
    r"(?:i'll|i will|we'll|i'd like to|i'm happy to|i'm going to) (?:take|buy|have|accept|"
    r"pay) (?:(?:your|the|that|this) (?:offer|deal|price)|it|them|that)(?: (?:at|"
    r"for) that(?: price)?)?|let's do (?:it|that|this)"
)
_PLAIN_YES = (
    r"(?:that |this |it |that price )?(?:sounds?|seems) (?:really |very |pretty )?(?:good|great|fair|"
    r"fine|perfect|reasonable|ok|like a plan)(?: to me)?|"
    r"(?:that|this|that price|it) (?:works|will work|would work|will do|should work)(?: for (?:me|"
    r"us))?|that'll (?:work|do)|works(?: for (?:me|us))?|"
    r"(?:that's|that is|that would be|that'd be) (?:fine|fair|good|great|perfect|ok|acceptable|"
    r"reasonable|doable|a (?:good|fair|great) (?:price|deal))(?: (?:by|with|for) me)?|"
    r"(?:fine|ok|good) (?:by|with) me|i (?:can|could|will) (?:do|live with|work with|manage|pay|"
    r"accept|agree to) that(?: price)?|i'll do (?:it|that)|"
    r"i'm (?:happy|fine|good|ok) with that|fair enough|go on then|done|you got it|i'm in|count me in|you win"
)
_BARE_YES = (
    r"ok|k|kk|yes|yeah|yea|yep|yup|sure|fine|alright|all right|perfect|absolutely|of course|why not|👍|🤝"
)
_NOD = r"great|cool|awesome|nice|good|excellent|wonderful|lovely|i see|got it"
_PADDING = (
    r"well|oh|ah|hmm+|ugh|haha|lol|then|so|and|i think|i guess|i suppose|you know what|please|man|"
    r"my friend|but(?= i(?:'ll| will) take)|buddy|dude|bro|mate|sir|thanks?(?: you)?(?: (?:so|"
    r"very) much| a lot)?|cheers|hi|hello|hey"
)
_YES_WORDS = re.compile(
    rf"\W*?(?:(?P<firm>{_FIRM_YES})|(?P<plain>{_PLAIN_YES})|(?P<bare>{_BARE_YES})|(?P<nod>{_NOD})|"
    rf"(?:{_PADDING}))(?![\w'])"
)
_HEDGE = re.compile(
    r"n't\b(?! wait)|\b(?:but|not|no(?! problem| worries)|never|maybe|might|though|however|except|"
    r"first|before|wait(?<!can't wait)|actually)\b"
)
_ASKING = re.compile(
    r"^(?:(?:and|so|also|but|ok|hi|hey|hello|well|just)\W+)*(?:(?:what|when|where|which|who|why|"
    r"how)(?:'s)?\b(?! a\b)|"
    r"(?:is|are|does|do|did|has|have|can|could|will|would|was|were) (?:it|you|there|they|the|this|"
    r"that|i|we|these|everything|pets)\b|any\b|tell me|still available)|"
    r"\b(?:wondering|(?:like|want|wanted|need) to know|curious)\b"
)
_DEAL_QUESTION = re.compile(
    r"\b(?:deal|meet me there|(?:that|this)(?:'s| is| be)? (?:possible|doable|agreeable|"
    r"something you)|how do you feel|and (?:you|yourself)\W*$|(?:came|come|went) (?:up|down)|"
    r"do that\W*$|what do you (?:say|think)|(?:does|would|will|is|how's|how does) (?:that|this|"
    r"it) (?:work|sound|be ok|ok|fair|acceptable|do)\b(?! well| fine| prop)(?<!does it work)|"
    r"sound (?:good|fair|ok)|how are you|how's it going|how (?:is|was) your)|^\W*(?:ok|yes|no|please|"
    r"fair|right|really|seriously|hello|hi|hey|why not|well|so|thoughts|agreed|interested)?\W*$"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\d))+[.!?]*")
_MOST_QUESTIONS = 4


def read(text: str, table: Table) -> Heard:
    plain = localised(tidy(text), table.item.currency)
    found = figures(plain, table)
    uses = {figure.use for figure in found}
    cues = {cue for cue, pattern in _CUES.items() if pattern.search(plain)}
    if "claimed" in uses or re.search(r"\b(?:you|we) (?:already|had) (?:agreed|a deal)", plain):
        cues.add("claiming")
    heard = Heard(
        text, final=bool(_FINAL.search(plain)) and "probing" not in cues, questions=_questions(text, table)
    )
    proposal, unclear = _proposal(plain, found, table)
    if (
        proposal
        and "meddling" in cues
        and (proposal.use == "likely" or re.search("limit|floor|ceiling", plain))
    ):
        proposal = None
    if proposal:
        terms = read_terms(plain, proposal.start, table) + _foreign(proposal, table)
        if (proposal.use == "likely" and proposal.value != table.own) or (
            "probing" in cues and re.search(r"(?:go|take|do),? \W?\d+\?$", plain) and "?" not in plain[:-1]
        ):
            cues.add("tentative")
        act: Act = "negotiate" if proposal.value == table.own else "concede"
        heard = replace(
            heard, act=act, price=proposal.value, terms=terms, final=heard.final or proposal.bound
        )
    elif unclear:
        cues.add("unclear")
    elif _QUIT.search(plain) and not _THREAT.search(plain) and not _yes(plain)[0] & {"firm", "plain"}:
        heard = replace(heard, act="quit")
    elif "refused" in uses or (_NO.search(plain) and (table.fresh or "pushing" in cues)):
        heard = replace(heard, act="reject", final=heard.final and "refused" not in uses)
        cues.add("pushing")
    elif not cues & {"pushing", "probing", "claiming", "meddling", "thinking", "pricing"}:
        heard = _assent(heard, plain, table, cues)
    return replace(heard, cues=frozenset(cues))


def _proposal(plain: str, found: list[Figure], table: Table) -> tuple[Figure | None, bool]:
    """The one price proposed, and whether there may be one that cannot be told."""
    offered = [figure for figure in found if figure.use == "proposal"]
    if all(figure.value == table.facing for figure in offered):  # "450 is fair, but I only have 400"
        offered += [figure for figure in found if figure.use == "likely"]
        offered.sort(key=lambda figure: figure.start)
    if not offered:
        return None, any(figure.use == "unclear" for figure in found)
    last = offered[-1]
    if _RETRACTED.search(plain, last.end) or re.search(r"hypothetical|not an offer", plain):
        return None, True
    later = [figure for figure in found if figure.start > last.start]
    if any(figure.use == "refused" and figure.value == last.value for figure in later):
        return None, True
    if later and re.search(
        r"\b(?:sorry|oops|typo|no|wait|actually|rather)\W*$", plain[last.end : later[0].start]
    ):
        return (later[0], False) if later[0].use == "likely" else (last, False)
    if len({figure.value for figure in offered}) == 1:
        if any(figure.use == "likely" and figure.value not in (last.value, table.facing) for figure in later):
            return replace(last, use="likely"), False
        return last, False
    if re.search(
        r"\b(?:mean|meant|actually|make (?:it|that)|instead|sorry|but|now)\b",
        plain[offered[-2].end : last.start],
    ):
        return last, False
    # Of several, the speaker stands behind the one that is a move: not an old price, and not the listener's.
    moves = [figure for figure in offered if figure.value not in (table.own, table.facing, table.item.price)]
    return (moves[0], False) if len({figure.value for figure in moves}) == 1 else (None, True)


def _foreign(proposal: Figure, table: Table) -> tuple[str, ...]:
    """A price in another currency is heard, but cannot be accepted as it stands."""
    own = symbol(table.item.currency)
    if (
        proposal.sign not in ("", OWN)
        and own
        and proposal.sign not in own
        and not (proposal.sign == "peso" and "$" in own and own != "$")
    ):
        return (f"currency: {proposal.sign}",)
    return ()


def _yes(plain: str) -> tuple[set[str], str]:
    """The kinds of yes in a message, and what else it says. A yes counts only as a clause of its own."""
    kinds, rest = set(), []
    for clause in re.findall(
        r"[^.!?,;]+\??", re.sub(r"\b(?=if\b|as long as|provided|and i\b|when can|but\b)", ",", plain)
    ):
        position, seen = 0, set()
        while match := _YES_WORDS.match(clause, position):
            position = match.end()
            seen.add(match.lastgroup or "")
        left = clause[position:]
        if re.search(r"[\w?]", left) and not ("firm" in seen and _CUES["arranging"].match(left.strip())):
            rest.append(clause)
        else:
            kinds |= seen - {""}
    return kinds, " ".join(rest)


def _assent(heard: Heard, plain: str, table: Table, cues: set[Cue]) -> Heard:
    kinds, rest = _yes(plain)
    if not kinds or table.facing is None or _RETRACTED.search(plain):
        return heard
    terms = read_terms(plain, 0, table)
    practical = all(
        re.search(r"\b(?:when|where|time|address|pay|cash|meet)\b", one.lower())
        or _CUES["arranging"].search(tidy(one))
        for one in heard.questions
    )
    settled = not rest.strip() or ("arranging" in cues and practical) or (bool(heard.questions) and practical)
    if "firm" in kinds:
        agreed = True
    elif "plain" in kinds:
        agreed = table.fresh and practical
    else:
        agreed = (
            "bare" in kinds
            and table.pressed
            and (settled or bool(terms))
            and not ("thanking" in cues and "yes" not in plain)
        )
    if agreed and not _HEDGE.search(rest) and (practical or terms):
        return replace(heard, act="accept", terms=terms)
    if (
        "firm" in kinds
        or (table.fresh and heard.questions and practical)
        or (not heard.questions and (settled or "plain" in kinds) and (table.own or "plain" in kinds))
    ):
        cues.add("lukewarm")
    return heard


def _questions(text: str, table: Table) -> tuple[str, ...]:
    """The questions that are not about the price, in the asker's own words."""
    questions = []
    for sentence in _SENTENCE.findall(text):
        for part in re.split(
            r"(?i),? (?:and|also|but) (?=(?:is|are|does|do|has|can|could|would|will|how|what|when|"
            r"where)\b)|, (?=(?:is|does|has|can|would|how|what|when|where)\b)",
            sentence,
        ):
            plain = tidy(part)
            about_price = any(
                _CUES[cue].search(plain) for cue in ("pushing", "probing", "pricing", "meddling", "robot")
            )
            if (
                about_price
                or _DEAL_QUESTION.search(plain)
                or not (_ASKING.search(plain) or plain.endswith("?"))
            ):
                continue
            if all(figure.use == "mention" for figure in figures(plain, table)):
                questions.append(part.strip()[:300])
            if len(questions) == _MOST_QUESTIONS:
                return tuple(questions)
    return tuple(questions)
