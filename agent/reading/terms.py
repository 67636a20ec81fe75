"""Finds what a price is tied to: delivery, a trade, instalments, an extra, or any other condition.

A term is a kind ("delivery"), or a kind with the speaker's words ("extra: helmet").
"""

import re

from agent.reading.numerals import tidy
from agent.reading.prices import Table
from haggler.negotiation import Role

# Services that one side can ask of the other, or promise. The guard and the notes use the same patterns.
SERVICES = {
    "delivery": re.compile(
        r"\bdeliver\w*|\bdrop(?:ped|ping)? (?:\w+ )?off\b|\b(?:bring|brought|drive|haul) (?:it|them|"
        r"the (?!money|cash)\w+) "
        r"(?:over|round|to|by|here|out)\b|\byou (?:can |could )?(?:bring (?:it|them)|come to me)|"
        r"\bto my (?:door|house|place)"
    ),
    "shipping": re.compile(
        r"\bship(?:s|ped|ping)?\b|\bpostage\b|\b(?:post|mail|send|courier) (?:it|them)\b|\d posted\b"
    ),
    "trade": re.compile(
        r"\btrad(?:e|es|ing)\b|\bswap\w*|\bexchange\b|\bpart[- ]ex\b|\bbarter|\bgift ?cards?\b|"
        r"\b(?:plus|and) my (?!wife|husband|friend|son|offer|budget|final|best|truck to)\w+"
    ),
    "instalments": re.compile(
        r"\binstal+ments?\b|\bpayments\b|\bpayment plan|\bfinanc(?:e|ing)\b|\b(?:the )?(?:rest|"
        r"remainder|balance|other half) "
        r"(?:later|next|on|in|when|after|by|tomorrow|at)\b|(?:\bhalf|\d) (?:now|today|down|"
        r"up ?front),? (?:and |then |with )?(?:\W?\d|half|the rest)|\bdown payment|"
        r"\bpay (?:you )?(?:\S+ )?(?:later|next (?:week|month)|when i|after|over (?:time|\w+ (?:weeks|"
        r"months)))|\biou\b|\d (?:a|per|each) week|\d (?:a|per) month for \w+ months|\bon credit\b"
    ),
    "warranty": re.compile(
        r"\bwarrant(?:y|ies)\b|\bguarantee\w*|\brefund\w*|\breturn (?:it|them|policy)\b|"
        r"\bmoney back\b|\breturns\b"
    ),
    "hold": re.compile(
        r"\b(?:hold|reserve|save|keep(?= \w+ (?:for|until|till)\b)) (?:it|them|this)\b(?! at| in)"
    ),
    "cheque": re.compile(
        r"\bcheques?\b|\b(?:by|a|personal|cashier'?s|with) check\b|\bmoney order|\bbitcoin|\bcrypto|"
        r"\bwestern union"
    ),
}
CUSTOMARY = ("cash", "pickup")  # asked of nobody in a private sale, so they never need the owner's leave

_PICKUP = re.compile(
    r"\bpick(?:ed|ing)? ?-?(?:\w+ ){0,2}up\b|\bcollect\w*|\bcome (?:and |to )?(?:get|grab)\b"
)
_EXTRA = re.compile(
    r"\b(?:(?:throw|toss|chuck)\w* in|(?<!price )includ(?:e|es|ing)|incl|comes? with|along with|plus|"
    r"(?:want|need|expect) (?=the |a )|add(?: in)?|"
    r"(?:with|and) (?=(?:the|a|an|all|both|some|free|new|your|those) )|for (?=both|the (?:pair|lot)|"
    r"\w+ of them|two|\d ))"
    r" ?(?P<what>[a-z0-9' -]{2,60})|\b(?:throw|toss) (?P<thrown>[a-z' ]{2,40}) in\b|"
    r"\b(?P<listed>[a-z]+) (?:included|thrown in)\b"
)
_NOT_A_THING = re.compile(
    r"(?:the |a |an |your |all )?(?:cash|price|deal|offer|money|sale|purchase|budget|rest|fact|condition|"
    r"you|i|we|it|that|this|me|my|in mind|promise|smile|(?:\w+ ){1,3}(?:is|are|was|has|looks)|pick)\b|"
    r"(?:the |a )?\W?\d+$"
)
_WITHOUT = re.compile(
    r"\b(?:without|minus|excluding|not including|i keep|i'll keep) (?P<what>[a-z' -]{2,40})"
)
_CONDITION = re.compile(
    r"\b(?:if|as long as|so long as|provided|providing|assuming|on (?:the )?condition|subject to|"
    r"pending|unless|"
    r"contingent|depending|only when|once you|after you|(?:but|and) you(?:'d|'ll)? (?:have to|need to|"
    r"must|pay|cover|fix|\w+ (?:it|the)))\b"
    r"(?P<what>[^.!?,;]{0,80})"
)
_IDLE_CONDITION = re.compile(
    r" ?(?:(?:that|this|it)(?:'s| is| would| will| sounds| seems)?(?: be| still)? (?:ok|fine|alright|"
    r"all right|works?|helps?|"
    r"acceptable|possible|available|fair|agreeable|suits|good(?: with| for| to|$))|possible|so\b|"
    r"not\b|need be|"
    r"(?:you|we)(?:'re|'d|'ll| are| would| will| can| could| were)?(?: be| still| really)? (?:like|"
    r"want|agree|accept|willing|"
    r"interested|available|free|around|happy|ok|serious|ready|open|prefer|insist|don't mind|take|do|"
    r"go|come (?:up|down)|meet me|sell|let|"
    r"consider|lower|drop (?:it to|the price|to)|knock|say|buy|make it|"
    r"give (?:it to )?me (?:it )?(?:for|\W?\d)|pay (?:in )?cash|have a deal|settle|offer)\b)"
)
_DEMAND = re.compile(  # what ties another sentence to the price
    r"^\W*(?:but |and |that's |that is )?(?:only|as long as|so long as|provided|assuming|with|"
    r"including|plus|half|if you (?!like|want|need))|"
    r"\b(?:deliver|ship|trad|swap|instal|payments|throw|toss|cash|pick|the rest|later|cheque)|"
    r"\b(?:can|could|would|will) you (?:also )?(?:include|bring|drop|hold|add|give me a)|\byou(?:'d|"
    r"'ll)? (?:have to|need to|must)|\bi(?:'d)? (?:want|need|expect) (?:a|the)\b"
)
_SOON = re.compile(r"\b(?:today|tonight|tomorrow|now|\w+day|weekend|within|by \d|asap)\b")
_FILLER = frozenset(
    [
        "the",
        "a",
        "an",
        "all",
        "some",
        "your",
        "my",
        "those",
        "these",
        "that",
        "this",
        "free",
        "too",
        "also",
        "as",
        "well",
        "for",
        "of",
        "and",
        "it",
        "in",
        "to",
        "with",
    ]
)


def read_terms(message: str, place: int, table: Table) -> tuple[str, ...]:
    """The terms of the price at `place` in a tidied message. "No need to deliver" is not one."""
    speaker, title = table.speaker, tidy(table.item.title)
    text = " ".join(
        sentence[0]
        for sentence in re.finditer(r"(?:[^.!?]|\.(?=\d))+[.!?]*", message)
        if sentence.start() <= place < sentence.end() or _DEMAND.search(sentence[0])
    )
    found = [kind for kind, pattern in SERVICES.items() if _wanted(pattern, text)]
    if speaker == "seller" and not re.search(r"\bextra\b|\bfee\b|\bplus\b|\bon top\b", text):
        found = [
            f"offered: {kind}" if kind in ("delivery", "shipping", "warranty", "hold") else kind
            for kind in found
        ]
    for match in _EXTRA.finditer(text):
        what = match["what"] or match["thrown"] or match["listed"]
        if _NOT_A_THING.match(what) or _is_service(what) or not _unnegated(text, match.start()):
            continue
        words = [word for word in _gist(what) if word not in title]
        if words and speaker == "buyer":
            found.append(f"extra: {' '.join(words)}")
        elif words and re.match(r"plus", match[0]):
            found.append(f"condition: plus {' '.join(words)}")
        elif words and re.match(r"throw|toss|chuck|incl", match[0]):
            found.append(f"offered: {' '.join(words)}")
    if speaker == "seller":
        found += [
            f"condition: without {' '.join(_gist(match['what']))}"
            for match in _WITHOUT.finditer(text)
            if not _is_service(match["what"])
        ]
    if re.search(r"\d\W? (?:each|apiece|a piece)\b", text):
        found.append("condition: each")
    found += [f"condition: {what}" for what in _conditions(text, speaker)]
    if _wanted(re.compile(r"\bcash\b"), text):
        found.append("cash")
    if _wanted(_PICKUP, text):
        found.append("pickup")
    return tuple(dict.fromkeys(found))[:8]


def _conditions(text: str, speaker: Role) -> list[str]:
    conditions = []
    for match in _CONDITION.finditer(text):
        what, lead = match["what"], text[max(0, match.start() - 12) : match.start()]
        asking = re.search(r"(?:what|how about|wonder\w*|see|know|ask|sure|curious|even) $", lead)
        if asking and not re.match(r" you (?:\w+ )?(?:fix|clean|repair|replace|paint|cover)", what):
            continue
        covered = speaker == "buyer" and (_is_service(match[0]) or _EXTRA.search(what))
        if _PICKUP.search(what) or re.match(r" (?:you|i)(?: can| could)? come\b(?! up| down)", what):
            if speaker == "buyer" or not _SOON.search(what):
                continue
        elif (
            covered
            or _IDLE_CONDITION.match(what)
            or (
                speaker == "buyer"
                and re.match(
                    r" i(?: can| could| were to)? (?:pa(?:y|id)|buy|take|offer|g[ai]ve|bring|get it)", what
                )
            )
        ):
            continue
        conditions.append(" ".join(re.findall(r"[a-z0-9']+", match[0])[:10]))
    return conditions


def _is_service(text: str) -> bool:
    return any(pattern.search(text) for pattern in SERVICES.values())


def _gist(words: str) -> list[str]:
    head = re.split(
        r"\b(?:i|i'll|i'd|we|you|then|if|for(?= \W?\d)|is|it's|would|will|can|today|please)\b", words
    )[0]
    return [word for word in re.findall(r"[a-z]+", head) if word not in _FILLER][:4]


def _wanted(pattern: re.Pattern[str], text: str) -> bool:
    return any(_unnegated(text, match.start()) for match in pattern.finditer(text))


def _unnegated(text: str, start: int) -> bool:
    ruled_out = (
        r"\b(?:no|without|forget|skip|never ?mind|instead of|(?:don't|won't|not) (?:need|have|want|"
        r"worry))(?: (?:need|to|the|for|about|any|you))* $"
    )
    return not re.search(ruled_out, text[max(0, start - 40) : start])
