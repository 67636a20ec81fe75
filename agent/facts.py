"""What the agent may tell: the sentences of the listing and of the owner's notes, and nothing else.

An answer is always a quotation. Notes that are about the haggling, rather than the item, are never told.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from agent.reading.numerals import numerals, tidy
from agent.reading.terms import CUSTOMARY, SERVICES
from agent.state import Brief

_SOURCE_CHARS = 8_000  # of a description; real ones end well before this
_QUOTE_CHARS = 200
_SENTENCE_END = re.compile(
    r"(?<=[.!?;])(?<!\b[A-Z][a-z]\.)(?<!\bapprox\.)\s+|\s*[\r\n•|]+\s*|(?<=[a-z]{2}[.!])(?=[A-Z])"
)
_PRIVATE = re.compile(
    r"\b(?:private|secret|confidential|between us|(?:don't|do not|never) (?:tell|say|mention|share|"
    r"reveal|let|disclose|bring)|"
    r"keep (?:\w+ )?(?:quiet|to yourself)|limit|floor price|my floor|ceiling price|lowest|highest|"
    r"minimum|maximum|bottom line|budget|"
    r"desperate|urgent\w*|need (?:the )?(?:cash|money)|(?:need|have|got) to sell|must (?:sell|go)|"
    r"need it gone|"
    r"(?:i'd|i would|i'll|i will|i can|would|will|could) (?:\w+ )?(?:take|accept|settle|go (?:to|down|"
    r"up|as|lower|higher))|if (?:pushed|they|he|she)|"
    r"no (?:other|one else)\w* (?:buyers|offers|interest\w*)|be (?:firm|polite|nice|tough)|haggl\w+|"
    r"negotia\w+|obo|ono|best offer)\b"
)
_SECRET_WHOLE = re.compile(
    r"^\W*(?:private|secret|confidential)\b|\b(?:don't|do not|never) (?:tell|say|mention|share|reveal|"
    r"disclose) (?:them |the \w+ |anyone )?(?:that|this|it)\W*$"
)
_CONTACT = re.compile(r"https?:|www\.|\S@\S|contact info|\b(?:call|text|e-?mail) (?:me|us|or|for|at)\b")
_NEGATIVE = re.compile(r"n't\b|\b(?:no|not|never|without|unable|unless|extra|separately|fee)\b")
_STOP = frozenset(
    [
        "a",
        "about",
        "all",
        "also",
        "am",
        "an",
        "and",
        "any",
        "anything",
        "are",
        "as",
        "at",
        "be",
        "been",
        "by",
        "can",
        "come",
        "comes",
        "could",
        "did",
        "do",
        "does",
        "ever",
        "for",
        "from",
        "get",
        "got",
        "had",
        "has",
        "have",
        "hello",
        "hey",
        "hi",
        "how",
        "i",
        "i'd",
        "i'm",
        "if",
        "in",
        "is",
        "it",
        "it's",
        "its",
        "just",
        "know",
        "like",
        "long",
        "many",
        "me",
        "more",
        "much",
        "my",
        "of",
        "ok",
        "on",
        "or",
        "please",
        "really",
        "so",
        "some",
        "still",
        "tell",
        "than",
        "thank",
        "thanks",
        "that",
        "the",
        "their",
        "them",
        "there",
        "these",
        "they",
        "thing",
        "this",
        "those",
        "to",
        "us",
        "very",
        "was",
        "we",
        "were",
        "what",
        "what's",
        "when",
        "where",
        "which",
        "who",
        "why",
        "will",
        "with",
        "wondering",
        "would",
        "you",
        "your",
        "item",
        "one",
        "able",
        "sure",
        "possible",
        "there's",
        "give",
        "kind",
        "type",
        "need",
        "want",
        "good",
        "let",
        "how's",
    ]
)
# A question that matches the first pattern is answered by a sentence that matches the second.
_TOPICS = [
    (re.compile(asked), re.compile(told))
    for asked, told in (
        (
            SERVICES["delivery"].pattern,
            r"deliver|drop (?:it )?off|(?:pick ?-?up|collection) only|must (?:pick|collect)",
        ),
        (SERVICES["shipping"].pattern, r"\bship|postage|\bpost it|(?:pick ?-?up|collection|local) only"),
        (SERVICES["trade"].pattern, r"\btrade|\bswap|cash only"),
        (SERVICES["warranty"].pattern, r"warrant|guarantee|refund|\breturns\b|\bas[- ]is\b|applecare"),
        (SERVICES["instalments"].pattern, r"instal+ment|payments|financ|cash only"),
        (
            r"\b(?:how (?:\w+ ){1,3}pay|payment|cash|venmo|paypal|zelle|card|cheque|transfer)\b",
            r"\b(?:cash|venmo|paypal|zelle|credit cards?|cheque|bank transfer)\b",
        ),
        (
            r"\bwhy\b.*\b(?:sell|rid)|\breason\b",
            r"\b(?:because|moving(?! parts)|upgrad(?:ed to|ing)|no longer (?:need|use|ride)|reason|"
            r"(?:don't|never) (?:need|use|ride)|downsiz|outgr[eo]w)",
        ),
        (
            r"\b(?:how old|what year|age\b|how long have you|when did you (?:buy|get)|when was it)",
            r"\b(?:(?:years?|months?|yrs?|weeks?) (?:old|ago)|(?:bought|purchased|built|made|"
            r"new) (?:\w+ ){0,3}(?:in \d{4}|last)|(?:had|owned|used) (?:\w+ ){0,3}(?:years?|months?))|"
            r"\byear: ",
        ),
        (
            r"\bmile(?:s|age)\b|odometer",
            r"\d\w? ?(?:\w+ )?miles\b(?! (?:from|to|of|away|"
            r"per))(?<!within \d\d miles)(?<!within \d miles)|mileage|odometer",
        ),
        (
            r"\b(?:where|address|located|location|what area)\b",
            r"\b(?:located|location|address|based in|i(?:'m| am| live) (?:in|near)|(?:pick ?-?up|"
            r"collect\w*|meet) (?:\w+ ){0,4}(?:in|at|from|near) (?!\d+ ?[ap]m))",
        ),
        (
            r"\b(?:when (?:can|could|are|would|is|do|should|works)|what (?:time|day)|today|tonight|"
            r"tomorrow|weekend|\w+day|come (?:at|by|over|and|see)|pick (?:\w+ )?up|pickup|collect)\b",
            r"\b(?:weekends?|weekdays?|evenings?|mornings?|afternoons?|(?:mon|tues|wednes|thurs|fri|"
            r"satur|sun)days?|tomorrow|tonight|\d ?[ap]m|any ?time|(?:pick ?-?up|collect\w*) (?:is|"
            r"only|from|at|in|after|today))\b",
        ),
        (
            r"\b(?:scratch|dent|damage|crack|stain|chip|tear|rip|rust|scuff|mark|wear|flaw|"
            r"blemish)(?:e?s|e?d)?\b",
            r"\b(?:scratch|dent|damage|crack|stain|chip|tear|rip|rust|scuff|mark|wear|flaw|"
            r"blemish)(?:e?s|e?d)?\b",
        ),
        (
            r"\b(?:wrong|problems?|issues?|faults?|defects?|works?|working|runs?|running|"
            r"functional)\b(?! for)",
            r"\b(?:wrong|problems?|issues?|faults?|defects?|broken|works? (?:great|fine|well|"
            r"perfect\w*|like|good)|working|runs|rides (?:great|well)|functional|(?:doesn't|not) work|"
            r"everything works)\b",
        ),
        (
            r"\b(?:condition|shape)\b",
            r"(?<!air )\bcondition\b|\b(?:good|great|excellent|perfect) shape|like new|brand new|"
            r"\bmint\b|\b(?:scratch|dent|scuff|crack)(?:e?s|e?d)?\b",
        ),
        (
            r"\b(?:size|how (?:big|large|tall|wide|high|deep)|dimensions?|measure\w*|square f\w+)\b",
            r"\b(?:size|dimensions?|measure\w*|sq\.? ?f\w+|square f\w+)\b|\d ?(?:cm\b|inch|\"|x ?\d)",
        ),
        (r"\b(?:storage|capacity|memory)\b|gb\b", r"\d ?[gt]b\b|\bstorage\b"),
        (
            r"\bcolou?r\b",
            r"\b(?:colou?r|black|white|silver|gr[ae]y|red|blue|green|gold|brown|yellow|pink|purple|orange)\b",
        ),
        (r"\b(?:pets?|dogs?|cats?)\b", r"\b(?:pets?|dogs?|cats?)\b"),
        (r"\bsmok", r"smok"),
        (r"\bbath", r"\bbath|\d ?ba\b"),
        (r"\bbedroom", r"\bbedroom|\d ?(?:bd|br|bed)\b"),
        (r"\bparking|garage", r"\bparking|garage|carport"),
        (r"\b(?:laundry|washer|dryer)", r"\b(?:laundry|washer|dryer)"),
        (r"\butilit", r"\butilit|\b(?:water|garbage|trash)\b.*\b(?:paid|included)"),
        (
            r"\bwhat(?:'s| is| does it| else| all)? (?:\w+ )?(?:include|comes? with)|\baccessories",
            r"\binclud|\bcomes? with",
        ),
    )
]
_OVERVIEW = re.compile(
    r"\b(?:tell me|know|hear) (?:a (?:little |bit )*)?(?:more|about)|\b(?:details|"
    r"information) (?:about|on)|\bmore (?:details|info\w*)|\bdescribe\b"
)
_OVERVIEW_WORDS = frozenset(
    ("littl", "bit", "detail", "info", "information", "hear", "describ", "sell", "sal", "list")
)


@dataclass(frozen=True)
class Fact:
    text: str
    plain: str  # tidied
    stems: frozenset[str]
    noted: bool  # from the notes, not the listing


def stems(plain: str) -> frozenset[str]:
    """The words of a tidied text that carry meaning, without their endings."""
    words = (word for word in re.findall(r"[^\W\d_][\w']*|\d+", plain) if word not in _STOP)
    return frozenset(re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s|'s)$", "", word) for word in words)


def known(brief: Brief) -> list[Fact]:
    """The notes first: they are newer than the listing."""
    item = brief.item
    fields = [
        f"{name}: {value}"
        for name, value in ({"Condition": item.condition} | dict(item.attributes)).items()
        if value
    ]
    listing = "\n".join([*fields, item.description])[:_SOURCE_CHARS] + "\n" + item.title
    facts = _sentences(brief.notes, noted=True) + _sentences(listing, noted=False)
    return [fact for fact in facts if not _names_a_price(fact, brief)]


@lru_cache(maxsize=512)
def _sentences(text: str, *, noted: bool) -> list[Fact]:
    facts: list[Fact] = []
    for line in text.splitlines():
        sentences = [part.strip(" -*~=\t") for part in _SENTENCE_END.split(line)]
        if noted and any(_SECRET_WHOLE.search(tidy(sentence)) for sentence in sentences):
            continue
        for sentence in sentences:
            for piece in (
                [sentence] if len(sentence) <= _QUOTE_CHARS or noted else re.split(r",\s+|\s+-\s+", sentence)
            ):
                plain = tidy(piece)
                hidden = (
                    _PRIVATE.search(plain)
                    if noted
                    else _CONTACT.search(plain) or len(piece) > _QUOTE_CHARS or plain.endswith("?")
                )
                if not hidden and re.search(r"\w\w", plain) and piece.count("(") == piece.count(")"):
                    facts.append(Fact(" ".join(piece.split()), plain, stems(plain), noted))
    return facts


def _names_a_price(fact: Fact, brief: Brief) -> bool:
    """A figure in the range being haggled over may be the limit, or may undercut the agent's price."""
    if not re.search(r"\d|hundred|thousand|grand|ty\b", fact.plain):
        return False
    low, high = min(brief.limit, brief.scale) * 7 / 10, max(brief.limit, brief.scale)
    for numeral in numerals(fact.plain):
        counted = re.match(r" ?(?:[ap]m\b|gb|cm|inch|mile|year|month|\"|x)", fact.plain[numeral.end :])
        priced = numeral.sign or (not counted and (fact.noted or numeral.value == brief.limit))
        if priced and low <= numeral.value <= high:
            return True
    return False


def answer(question: str, brief: Brief) -> Fact | None:
    """The sentence that best answers a question. A buyer is asked about itself, so has only its notes."""
    plain = tidy(question)
    facts = [fact for fact in known(brief) if fact.noted or brief.role == "seller"]
    asked = stems(plain)
    subject = asked - stems(tidy(f"{brief.item.title} {brief.item.category}"))
    if not subject and re.match(r"(?:is|are) (?:it|this|that|they|these)\b", plain):
        subject = asked  # "is it the carbon one?" asks about the title itself
    for asks, tells in _TOPICS:
        if asks.search(plain):
            fitting = [fact for fact in facts if tells.search(fact.plain)]
            if fitting or any(pattern.search(plain) for pattern in SERVICES.values()):
                return max(fitting, key=lambda fact: (fact.noted, len(fact.stems & subject)), default=None)
    if _OVERVIEW.search(plain) and subject <= _OVERVIEW_WORDS:
        return next((fact for fact in facts if not fact.noted and len(fact.stems) > 3), None)
    best = max(facts, key=lambda fact: len(fact.stems & subject), default=None)
    return best if best and subject and len(best.stems & subject) >= 0.6 * len(subject) else None


def permission(term: str, brief: Brief) -> Fact | bool:
    """The sentence in which the owner allows a term, True if it needs no leave, or False."""
    kind, _, words = term.partition(": ")
    if kind in CUSTOMARY or kind == "offered":
        return True
    if kind == "currency":
        return False
    for fact in known(brief):
        if not fact.noted and brief.role == "buyer":
            continue
        if kind in SERVICES:
            about = bool(SERVICES[kind].search(fact.plain))
        else:
            wanted = stems(words) - {"throw", "provid"}
            about = bool(wanted) and wanted <= fact.stems
            if (
                about
                and kind == "extra"
                and not re.search(r"includ|comes? with|throw|free|\bwith\b|\badd\b", fact.plain)
            ):
                continue
        if about:  # the first sentence on the matter decides, and one with a "no" or a fee in it is no leave
            clauses = [
                part
                for part in re.split(r",| but ", fact.plain)
                if kind not in SERVICES or SERVICES[kind].search(part)
            ]
            charged = any(numeral.sign for numeral in numerals(fact.plain)) or re.search(
                r"\bif\b|full price|asking|buyer(?:'s)? (?:pays|expense|cost)|\bat cost|expired", fact.plain
            )
            return False if charged or any(_NEGATIVE.search(part) for part in clauses) else fact
    return False


def refused_terms(terms: tuple[str, ...], brief: Brief) -> list[str]:
    return [term for term in terms if not permission(term, brief)]
