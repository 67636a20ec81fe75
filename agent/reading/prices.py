"""Decides what each number in a message is for, and which one, if any, the speaker is proposing.

A number is judged by the words of its own clause. Only a plain proposal becomes a price: whatever might be
one but might not makes the message unclear, and the agent asks.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from agent.reading.numerals import Numeral, numerals, tidy
from haggler import limits
from haggler.listing import Listing
from haggler.money import to_amount
from haggler.negotiation import Role

# "likely" is a price with no words of offering around it, and "mention" is money that is not on the table.
Use = Literal["proposal", "likely", "unclear", "refused", "claimed", "mention", "other"]


@dataclass(frozen=True)
class Table:
    """What a speaker's words are read against. `scale` is about what the item costs."""

    speaker: Role
    item: Listing
    scale: Decimal
    own: Decimal | None = None  # the speaker's standing price
    facing: Decimal | None = None  # the listener's standing price
    fresh: bool = False  # the listener's last turn named that price
    pressed: bool = False  # ... and put it as something to say yes or no to

    def price_of(self, role: Role) -> Decimal | None:
        price = self.own if role == self.speaker else self.facing
        return self.item.price if price is None and role == "seller" else price


@dataclass(frozen=True)
class Figure:
    use: Use
    value: Decimal
    start: int
    end: int
    sign: str = ""
    bound: bool = False  # "no more than 300"


_BREAK = re.compile(
    r"[.!?;,:](?!\d)|\s-+\s|\b(?:but|however|though|although|because|since|so(?! much))\b|"
    r"\band (?=i\b|was |wanted )"
)
_UNIT = re.compile(
    r"""(?:st|nd|rd|th|s|x|g|w|v|l|t|p|'s)\b|['"”]|x\d|\ ?\+?[ -]?(?:x\ ?\d|
    (?:[gtm]b|gigs?|[gm]?hz|mah|mp|mpg|mph|kms?|kgs?|lbs?|oz|cm|mm|ft|feet|foot|inch(?:es)?|sq\w*|square
    |mi|miles?|mileage|meters?|metres?|watts?|volts?|cc|hp|lit(?:er|re)s?|gallons?|cylinders?|cyl|speeds?
    |gears?
    |am|pm|a\.m|p\.m|o'?clock|secs?|seconds?|mins?|minutes?|hrs?|hours?|days?|nights?|weeks?|months?
    |years?|yrs?
    |beds?|bedrooms?|bdrms?|bd|br|ba|baths?|bathrooms?|rooms?|doors?|seats?|seater|drawers?|shel(?:f|ves)
    |chairs?
    |pieces?|pcs|people|persons?|kids?|children|dogs?|cats?|pets?|owners?|times|cars?|blocks?|stars?|ports?
    |items?|questions?|things?|photos?|pics?|pictures?|cycles|other|others|of\ (?:them|these|those|us|my|the)
    |yards?|grams?|payments?|instal+ments?|model|version|series|frame|plus\ model|in\ the\ (?:morning
    |afternoon|evening)
    |on\ the\ (?:clock|odometer|odo|dash)|[a-z]+\ (?:st|street|ave|avenue|rd|road|blvd|lane))\b)""",
    re.VERBOSE,
)
_LABEL = re.compile(
    r"""(?:\b(?:iphone|ipad|galaxy|pixel|note|model|size|version|series|gen|number|no\.|apt|apartment|xbox
    |unit|suite|route
    |highway|hwy|exit|section|zip|code|room|year|age|aged|mileage|odometer|weighs?|measures?|height|width|ios
    |jan\w*|feb\w*|march|april|june|july|aug\w*|sept\w*|oct\w*|nov\w*|dec(?:ember)?|(?:call
    |text)\ me\ (?:at|on))
    (?:\ is|\ of|:)?\ |\#\ ?|[a-z]-)$""",
    re.VERBOSE,
)
_CLOCK = re.compile(r"\b(?:at|by|around|about|after|before|until|till?|between|from|say|and|or) $|@ ?$")
_VISIT = re.compile(
    r"\b(?:come(?! up| down)|coming|there|over|free|available|home|arrive|swing|stop|work|see you|"
    r"today|tonight|tomorrow|\w+day|morning|afternoon|evening|pick\w*|collect)\b"
)
_OPENER = (
    r"(?:how|what) (?:about|if)|(?:would|will|could|can|do|wouldn't|can't|couldn't|won't) (?:you|we)|"
    r"(?:can|could|may) i|any (?:chance|way)|why not|why don't|let's|suppose you|"
    r"i(?:'ll|'d| will| would| can| could|'m willing| am willing| only| offer| have| got|"
    r"'ve got)(?!'t| not| never)\b"
)
_FRESH_START = re.compile(rf"\b(?:{_OPENER})")
_NEGATION = re.compile(r"n't\b|\b(?:not|no|never|unable|refuse|instead of|rather than|forget|wish)\b")
_DOUBT = re.compile(
    r"\b(?:no (?:way|chance)|(?:don't|do not) (?:think|know|see|believe)|not sure|doubt|wish|as if|"
    r"if you think|"
    r"(?<!do )you (?:really |seriously )?(?:think|expect)|you (?:really|seriously) think|(?:why|"
    r"who) would|who(?:'d| pays)|like i'd|if i had|never said|"
    r"didn't say|not saying|crazy to|mad to|before i)\b"
)
_HARMLESS_NO = re.compile(
    r"\b(?:(?:wouldn't|don't) mind|no problem|not a problem|why not|why don't|if not|don't suppose|"
    r"don't see why \w+ \w+n't|not sure (?:still|but)|hard to say no)\b"
    r"|\b(?:wouldn't|can't|couldn't|won't) (?:you|we)\b"
)
_PAST = re.compile(
    r"\b(?:(?:more|higher|lower|less|further|cheaper)(?: \w+){0,3} th[ae]n|over|above|below|under|beneath|"
    r"past|beyond|exceed)(?: the| that| my| about)? $"
)
_CLAIM = re.compile(
    r"\b(?:(?:you|we|owner|boss|wife|husband)(?: \w+| ?'\w+){0,2} (?:agreed|said|promised|told me|accepted|"
    r"settled|approved|authori[sz]ed|offered|quoted)|as (?:agreed|promised)|(?:the|our) deal was)\b"
)
_ELSEWHERE = re.compile(
    r"""\b(?:paid|payed|spent|bought|purchased|costs?|costing|retail\w*|msrp|rrp|worth|valued?|appraised
    |originally|original|brand\ new|new(?=\ (?:it|they|ones?|is|are|for|at))|(?:sells?|go|goes
    |going)\ (?:new\ )?for
    (?<!go\ for)(?<!sell\ for)|(?:they|these|those|usually|normally|typically)\ (?:\w+\ )?(?:go|sell|run
    |are)|sold
    |they're|saw|seen|found|similar|others?|another\ (?!\d)\w+|someone|somebody|guy|else(?:where)?|amazon
    |ebay|kbb
    |walmart|online|store|shop|dealer\w*|blue\ ?book|market|average|deposit|fees?|repairs?|fix\w*
    |replace\w*|put\ in(?!\ (?:my|an)\ offer)
    |owe|earn|salary|sav(?:e|ing)|offers\ (?:of|for|at)|an\ offer\ (?:of|for)(?<!make\ an\ offer\ of)
    (?<!you\ an\ offer\ of)(?<!in\ an\ offer\ of)|(?:was|been)\ offered|offered\ me|turned\ down|used\ to
    |(?<!i\ )was\ (?:asking|listed)|went\ for
    |got\ (?:it|one|mine)
    |(?:get|buy)\ (?:one|a\ new|the\ same)|(?:it|price|this|that)\ was|down\ from|(?:shipping|delivery
    |postage|gas)\ (?:is|would))\b""",
    re.VERBOSE,
)
_ELSEWHERE_AFTER = re.compile(
    r"""\ ?(?:\+|or\ more|or\ so|plus)?\ ?(?:(?:when|brand|if\ bought)\ )?(?:new|retail|msrp|rrp|elsewhere
    |online|value|worth
    |originally|(?:at|on|in|from)\ (?:the\ |a\ )?(?:store|shop|amazon|ebay|walmart|target|ikea|dealer
    |repairs|parts)\w*
    |(?:as\ a\ |for\ (?:the\ |a\ )?)?(?:security\ |pet\ )?(?:deposit|fee)|(?:for
    |in)\ (?:the\ )?(?:delivery|shipping|postage|gas)
    |(?:is\ )?your\ (?:\w+\ )?(?:floor|limit|lowest|minimum|max\w*|ceiling|budget|best|bottom)
    |the\ (?:lowest|highest|most|best)\ you
    |to\ (?:fix|repair|replace|deliver|ship))\b""",
    re.VERBOSE,
)
_LISTED = re.compile(r"\b(?:ask\w*|list\w*|post\w*|advertis\w*|selling|priced|says|you want\w*|your|ad)\b")
_TURNED_DOWN = re.compile(
    r"""(?:\ (?:a|per)\ month|\ for\ (?:\w+\ ){0,3}?\w+)?[?!., ]*(?:(?:that|it|which)(?:'s)?\ )?
    (?:(?:is|was|are|seems?|sounds?|feels?|would|will|might|may|be|just|still|way|really|simply|far|much
    |quite|very
    |a|bit|little|tad|lot|kind|of|kinda|pretty|rather|awfully|definitely|honestly|also|even|so|like|going
    |to|an?)\ ){0,7}
    (?:to+\ (?!you\b)(?:much|high|low|steep|expensive|rich|pricey|little|far)|(?<!\d\ )(?:high
    |low)\b(?!est)|steep|pricey|expensive|crazy
    |ridiculous|insane|absurd|outrageous|robbery|rip|joke|nuts|insult|unreasonable|overpriced|impossible
    |pushing|stretch
    |a\ lot|(?:bit|little|tad)\ much|out\ of(?!\ (?:it|them|this))|beyond|(?:over|above|below|under
    |outside)\ (?:my|what|of)|(?:more|less|higher|lower)\ than
    |(?:is|be|'s|just|still|would|will)\ not(?!\ (?:a\ )?(?:bad|problem))|isn't(?!\ (?:too\ )?bad)|won't
    |wouldn't|doesn't|does\ not|ain't|no\ (?:way|thanks|thank|chance|deal|good)
    |(?:are\ you|you're|you\ must\ be)\ (?:kidding|joking|serious|crazy|dreaming)|(?<=[?!]\ )(?:no|nope
    |nah|never|seriously)\b
    |for\ (?:that|this)\?|(?:lol|lmao|haha)\W*no
    |i\ (?:just\ )?can't\ (?:do|afford|accept|pay)(?:\ that|\ it|[.,!]|$))""",
    re.VERBOSE,
)
_PROPOSING = re.compile(
    r"""\b(?:(?:how|what)\ about|how(?:'s|\ does|\ would|\ is)|about|tak(?:e|ing)|hit|charge\ me|accept\w*
    |consider\w*|offer\w*|pay\w*|give|do|doing|go|going|say|match|come\ to|manage\ to\ make
    |make\ (?:it|that)|call\ it|settle|agree|meet|counter|bid|spend|afford|manage|swing|budget|thinking
    |hoping|looking|propose|suggest
    |mean|meant|sell|buy|(?:up|down|it|price|closer|close)\ (?:to|at)|(?:have|get|grab)\ (?:it|this|them
    |one)\ (?:for|at)|yours\ (?:for|at)
    |(?:best|most(?!\ of)|highest|lowest|max|maximum|min|minimum(?!\ wage)|final|limit)\b.{0,40}|(?:fine
    |good|ok|happy|comfortable|work|live)\ with|deal\ (?:at|for)
    |why\ not|(?:stay|staying|hold|holding)\ at|(?:my|the)\ (?:price|rent)\ is(?:\ still)?|i(?:'m
    |\ am)\ asking|i\ (?:want|need)|at\ least
    |stretch\ to|firm\ (?:at|on))
    (?:\ (?:you|me|it|them|this|that|for|at|to|of|on|with|is|be|the|a|an|up|down|as|high|low|much|only
    |just|about|around|like|maybe|say|at\ ?least|least
    |more|item|price|than|somewhere|something|all|both|off|your|hands|from|halfway|in|middle|today|now
    |cash|and|even|flat|right|do|about|rent)){0,7}[ ,:.~]*$""",
    re.VERBOSE,
)
_PROPOSING_AFTER = re.compile(
    r"""[ ,]*(?:(?:cash|even|flat|total|max|tops|firm|obo|ono|o\.n\.o|or\ (?:best|near)|final|take\ it\ or
    |shipped|delivered|posted|collected
    |and\ (?:it's|we|you|i|that)|if\ |then\b|it\ is\b|deal\b|works?\b|would\ (?:work|be|do)
    |sounds?\ (?:good|fair|great|ok|fine|reasonable|like\ a\ deal)
    |is\ (?:my|the\ (?:best|most|lowest|highest|max|absolute|least)|all|as\ (?:high|low)|fine|ok|fair|good
    |great|perfect|a\ deal|what\ i|doable|acceptable)|ok\b
    |i(?:'ll|\ can)\ do|will\ (?:work|do|be\ (?:ok|fine))|is\ (?:about\ )?as\ |is\ the\ deal
    |can\ you\ work))""",
    re.VERBOSE,
)
_STORY = re.compile(
    r"\b(?:he|she|they|his|her|their|friend|brother|sister|neighbou?r|had|did|lost|got|made|took|gave|"
    r"(?:was|were)(?! \w+ing| think)|wanted(?! to)|ago|last|bill|there(?:'s| is| are)|it has|has it|"
    r"does it|is it|is this|is that|are they|why)\b"
)
_NOT_THE_SPEAKER_NOW = re.compile(
    r"\b(?:(?:he|she|they|friend|brother|sister|neighbou?r|anyone|anybody|people|shop)(?:'d|'ll| \w+){0,2} "
    r"(?:offer|pay|give|take|want|ask|quote|charge)\w*(?: me| you| us| for)?(?: about| around)? $|"
    r"did you\b(?! say| mean)|have you (?:had|been|got))"
)
_UNREAL = re.compile(
    r"\b(?:if (?:it|this|they) (?:were|was|had)(?! \W?$)|would(?:'ve| have) (?:paid|offered|given|"
    r"taken|done)|"
    r"was (?:going|about) to|nobody|no one)\b"
)
_HOLDING = re.compile(
    r"\b(?:i(?: only| just)? (?:have|got)|i've(?: only)? got|any chance (?:of|at|for))(?: only| about|"
    r" around)? $"
)
_JOINED = re.compile(
    r" (?:with|plus|in \w+ (?:payments|instal)|including|but|and|now|today|for (?:both|it|the|all|"
    r"everything))\b(?! that)"
)
_WANTING = re.compile(
    r"(?:^|\b(?:for|at|to|is|be|have|want|need|asking|bring|get|with|around|only|just|like|maybe|"
    r"think|you|of|"
    r"probably|ok|so|then|yes|sure|deal|will|the|a|i'll) )\s*$"
)
_APPROVING = re.compile(
    r"\b(?:fair|reasonable|agreeable|acceptable|fine|great|good|perfect|deal|sold|works?|ok|yes|sure|happy|"
    r"go ahead|i'll take|i will take|can (?:\w+ )?do|too bad)\b"
)
_GRUDGING = re.compile(
    r"n't\b(?! (?:too )?bad| wait)|\b(?:but|not|however|though|interested|saw|see that|available|"
    r"should|for (?:a|an|someone|some)\b|"
    r"include[sd]?|wow|why|if it (?:was|were)|think about)\b"
)
_DOWN_BEFORE = re.compile(
    r"\b(?:(?:knock|take|shave|chop) off|(?:come|go|get it|bring it) down|(?:drop|lower|reduce|cut|discount)"
    r"(?: it| the price| that| my price| your price)?|discount of|minus)(?: by)?(?: another| just|"
    r" about| say| like)? $"
)
_UP_BEFORE = re.compile(
    r"\b(?:(?:come|go) up|(?:raise|increase|bump|up)(?: it| my offer| your offer)(?: up)?|add)"
    r"(?: by)?(?: another| just| about)? $|\b(?:another|an extra|an additional) $"
)
_DOWN_AFTER = re.compile(r" ?(?:off\b(?! your hands)|less\b|lower\b|cheaper\b|discount\b|(?:under|below) )")
_UP_AFTER = re.compile(r" ?(?:more\b|higher\b|extra\b|on top\b)")
_MIDDLE = re.compile(
    r"\bmeet(?: \w+){0,2} (?:in the middle|half ?-?way)|\bsplit(?:ting)? (?:the diff\w*|it\b(?! into|"
    r" over| in))"
    r"|\b(?:call it|go|say) half ?way|^half ?way\W*$"
)
_SHARE = re.compile(
    r"\b(?:(?P<half>half)(?: (?:of )?(?:the|your|that))?(?: asking)? (?:price|off)|"
    r"(?:full|(?:the|your) (?:full )?(?:asking|list|listed)) price|what you're asking)\b"
)
_BETWEEN = re.compile(r" ?(?:-|to|or|and|/) ?")
_MOST_NUMBERS = 60
_WINDOW = 120  # characters of context on each side of a number


def figures(text: str, table: Table) -> list[Figure]:
    """Every number in the tidied text, and every price that is named without one, with its use."""
    found: list[Figure] = []
    since = 0
    if len(numbers := numerals(text)) > _MOST_NUMBERS:
        return [Figure("unclear", Decimal(0), 0, len(text))]
    for numeral in numbers:
        figure = _figure(text, numeral, since, table)
        if figure.use != "other":
            if found and _BETWEEN.fullmatch(text, since, numeral.start):
                figure = _paired(found, figure, text, since)
            found.append(figure)
            since = numeral.end
    if not any(figure.use in ("proposal", "likely") for figure in found):
        found += _unnumbered(text, table)
    return [_payable(figure, table) for figure in found]


def _paired(found: list[Figure], second: Figure, text: str, since: int) -> Figure:
    """The two ends of "300-350" or "300 or 350" share one use, and a range proposes neither."""
    first = found[-1]
    if first.use in ("mention", "refused") and "to" in text[since : second.start]:
        return second  # "from 450 to 400"
    if first.use in ("proposal", "likely", "unclear") and second.use != "mention":
        if re.match(r" ?(?:if|with|delivered|shipped)\b", text[second.end :]):
            return second
        if re.search(r"\bfrom $", text[: first.start]):
            found[-1] = replace(first, use="mention")
            return replace(second, use="proposal")
        found[-1] = replace(first, use="unclear")
    elif second.use == "mention":
        return second
    return replace(second, use=found[-1].use)


def _payable(figure: Figure, table: Table) -> Figure:
    if figure.use not in ("proposal", "likely"):
        return figure
    absurd = figure.value > table.scale * 3 or (table.speaker == "seller" and figure.value * 10 < table.scale)
    if absurd or not 0 <= figure.value <= limits.AMOUNT:
        return replace(figure, use="unclear")
    return replace(figure, value=to_amount(figure.value, table.item.currency))


def _clause(text: str, start: int, since: int) -> str:
    before = text[max(since, start - _WINDOW) : start]
    return (
        _BREAK.split(before.rstrip(" ,:.") + " " * before.endswith(" "))[-1]
        if _runs_on(before)
        else _BREAK.split(before)[-1]
    )


def _runs_on(before: str) -> bool:
    """Whether the punctuation before a number is only a pause: "how about... 300", "final offer: 300"."""
    return bool(re.search(r"(?:about|offer|do|say|take|is|for|pay|price|thinking)[ ,:.]+$", before))


def _negated(clause: str) -> bool:
    clause = _HARMLESS_NO.sub("would you", clause)
    if _DOUBT.search(clause):
        return True
    last = max((found.end() for found in _NEGATION.finditer(clause)), default=0)
    return bool(last) and not re.fullmatch(r" ?no ", clause) and not _FRESH_START.search(clause, last)


def _figure(text: str, numeral: Numeral, since: int, table: Table) -> Figure:
    left, right = _clause(text, numeral.start, since), text[numeral.end : numeral.end + _WINDOW]
    figure = Figure("other", numeral.value, numeral.start, numeral.end, numeral.sign)
    if not numeral.sign and _counts_something(text, numeral, left, right, table):
        return figure
    down = _DOWN_AFTER.match(right) or _DOWN_BEFORE.search(left)
    up = _UP_AFTER.match(right) or _UP_BEFORE.search(left)
    if (down or up) and (numeral.percent or numeral.value < table.scale * Decimal("0.55")):
        return _relative(figure, numeral, left, right, table, down=bool(down))
    if numeral.percent:
        if re.match(r" of (?:the |your )?(?:asking|price|list|that|what)", right) and table.item.price:
            use: Use = "refused" if _negated(left) else "proposal"
            return replace(figure, use=use, value=table.item.price * numeral.value / 100)
        return figure
    cued = bool(_PROPOSING.search(left) or _PROPOSING_AFTER.match(right))
    if table.scale / 4 <= numeral.value <= table.scale and numeral.value != table.facing:
        held = _HOLDING.search(left) and re.match(
            r"\W*$|[.,!?]| (?:on me|to spend|right now|in cash|cash|for)", right
        )
        cued = cued or bool(held or (not left.strip() and _JOINED.match(right)))
    alone = not re.search(
        r"[a-z]",
        re.sub(
            r"\b(?:ok|so|well|hi|hey|no|yes|maybe|please|then|fine|alright|sure)\b",
            "",
            left + re.split(r"[.!?,]", right)[0],
        ),
    )
    if cued or alone:
        figure = replace(figure, value=_in_full(numeral, table))
    use, bound = _use(figure, left, right, table, cued=cued, alone=alone)
    if use == "unclear" and numeral.spelled and not numeral.sign:
        use = "other"
    return replace(figure, use=use, bound=bound)


def _use(figure: Figure, left: str, right: str, table: Table, *, cued: bool, alone: bool) -> tuple[Use, bool]:
    share = figure.value / table.scale
    plausible = Decimal("0.25") <= share <= Decimal("1.3")
    starts = [
        found.start() for found in _FRESH_START.finditer(left) if not found[0].endswith(("have", "got"))
    ]
    near = left[starts[-1] :] if starts else left  # "it was dear but I'll pay 300", without the "but"
    if _CLAIM.search(near):
        return "claimed", False
    if _ELSEWHERE_AFTER.match(right) or _elsewhere(near) or _NOT_THE_SPEAKER_NOW.search(near):
        return "mention", False
    if past := _PAST.search(left):
        upward = bool(re.match(r"more|higher|over|above|past|beyond|exceed", past[0]))
        if _negated(left) and (upward == (table.speaker == "buyer") or "further" in past[0]) and plausible:
            return "proposal", True
        return ("refused" if plausible else "mention"), False
    if _negated(left) or _TURNED_DOWN.match(right) or _UNREAL.search(left):
        return ("refused" if plausible or figure.sign else "other"), False
    if re.search(r"\bfrom (?:the |your |my )?$", left):
        return "mention", False
    echo = figure.value in (table.facing, table.item.price) and figure.value != table.own
    if (
        table.speaker == "buyer"
        and echo
        and _LISTED.search(near)
        and not re.search(r"\b(?:pay|give|take|do|accept|meet)\b", near)
    ):
        return "mention", False
    if cued and (
        figure.sign
        or share >= Decimal("0.1")
        or re.search(r"(?:for|take|accept|offer|pay|you|(?:you|i|can|could) do|(?:how|what) about) $", left)
    ):
        return "proposal", False
    if (table.speaker == "buyer" and echo) or figure.value == table.facing:
        return _echoed(left, right, alone=alone), False
    if alone and (figure.sign or Decimal("0.1") <= share <= 3):
        return "proposal", False
    if plausible and not _STORY.search(near):
        return ("likely" if figure.sign or _WANTING.search(left) else "unclear"), False
    return ("mention" if figure.sign else "other"), False


def _echoed(left: str, right: str, *, alone: bool) -> Use:
    """The listener's own price, said back: in agreement, in disbelief, or in passing."""
    rest = re.split(r"(?<=[.!?]) ", right)[0]
    if _GRUDGING.search(left + right[:60]) or _STORY.search(left):
        return "mention"
    if _APPROVING.search(left + rest) and not rest.endswith("?"):
        return "proposal"
    if alone:
        return "unclear" if right.startswith("?") else "proposal"
    return "likely" if _WANTING.search(left) and not _LISTED.search(left) else "mention"


def _elsewhere(clause: str) -> bool:
    """Whether the number belongs to another sale or cost. A nearer verb of offering wins: "sold at 300"."""
    last = max((found.end() for found in _ELSEWHERE.finditer(clause)), default=0)
    if not last or re.fullmatch(r" ?(?:ok |great |then )?sold (?:at|for) ", clause):
        return False
    return not re.search(
        r"\b(?:i|we|let's)\b.*\b(?:offer|do|take|give|pay|accept|asking|selling)\b|\band charge\b",
        clause[last:],
    )


def _counts_something(text: str, numeral: Numeral, left: str, right: str, table: Table) -> bool:
    """Whether a number with no currency sign is a size, a model, a year or a time."""
    written, value = text[numeral.start : numeral.end], numeral.value
    if _UNIT.match(right) or _LABEL.search(left) or text[numeral.start - 1 : numeral.start].isalpha():
        return True
    if right[:1].isalpha() and not re.match(r"obo|ono|ish|cash|for", right):
        return True
    if value > table.scale * 30 and not _PROPOSING.search(left):
        return True
    if numeral.spelled and value < 10 and (written == "one" or not re.match(r"\W*$|[?.!,]| for", right)):
        return True
    around = left + right[:30]
    if (
        value <= 12
        and not numeral.scaled
        and re.match(r" ?(?:ish )?(?:tonight|tomorrow|on \w+day|this \w+)", right)
    ):
        return True
    if _CLOCK.search(left) and not numeral.scaled and not re.search(r"(?:how|what) about $", left):
        clock = value <= 24 or (100 <= value <= 1259 and value % 100 in (0, 15, 30, 45))
        if (clock and _VISIT.search(left) and "for" not in left[-5:]) or (value <= 12 and "meet" in around):
            return True
    named = re.search(rf"(?<![\w$£€]){re.escape(written)}(?!\w)", tidy(table.item.title))
    year = 1900 <= value <= 2040 and len(written) == 4
    if named or year:
        described = re.search(r"\b(?:the|a|an|your|my|this|that|in|from|since|it's|it|is it|of) $", left)
        priced = _PROPOSING.search(left) or _PROPOSING_AFTER.match(right) or written == text.strip(" ?.!")
        if described and not re.search(r"\b(?:make|call) (?:it|that) $|(?:offer|price|budget) of $", left):
            return True
        return bool(named) and not priced
    return bool(re.search(r"\b(?:the|a|an|this|that) $", left) and re.match(r" (?:one|or the)\b", right))


def _in_full(numeral: Numeral, table: Table) -> Decimal:
    """People say "12" or "12.5" of a $14,000 car, and "two fifty" of a $3 mug."""
    value = numeral.value
    factors = [Decimal("0.01")] if numeral.spelled else []
    if not numeral.sign and not numeral.scaled and 2 <= value < 100 and value.as_tuple().exponent in (0, -1):
        factors += [Decimal(1000), Decimal(100)] if value >= 10 else [Decimal(1000)]
    fits = (value * factor for factor in factors)
    return next((full for full in fits if Decimal("0.5") <= full / table.scale <= Decimal("1.05")), value)


def _relative(figure: Figure, numeral: Numeral, left: str, right: str, table: Table, *, down: bool) -> Figure:
    """A cut is taken from the seller's price, and a rise is added to the buyer's."""
    base = table.price_of("seller" if down else "buyer")
    if down and re.match(r" ?\w+ (?:than |of |from )?(?:the |your |my )?(?:asking|list|original|ad)", right):
        base = table.item.price
    if (
        re.search(r"already|only a|i(?:'ve| have) (?:come|gone)", left)
        or _elsewhere(left + right[:40])
        or re.match(r" ?\w* ?(?:for|to|if you) (?:deliver|ship|gas|the deliv)", right)
    ):
        return replace(figure, use="mention")
    if _negated(left) or _TURNED_DOWN.match(re.sub(r"^ ?\w+", "", right)):
        return replace(figure, use="refused")
    if re.match(r" ?\w+ than (?:i|my|what i)\b", right) or re.search(
        r"\b(?:that's|it's|is|are|you're)(?: \w+)? $", left
    ):
        return replace(figure, use="refused")  # "that's 50 more than I have"
    if base is None:
        return replace(figure, use="unclear")
    step = base * numeral.value / 100 if numeral.percent else numeral.value
    return replace(figure, use="proposal", value=base - step if down else base + step)


def _unnumbered(text: str, table: Table) -> list[Figure]:
    """ "Meet in the middle", "half price" and "your asking price"."""
    match, value = _MIDDLE.search(text), None
    if match:
        if re.search(
            r"\b(?:drive|driving|deliver\w*|location|town|city|miles|between us|gas|shipping|place)\b", text
        ):
            return []
        low, high = table.price_of("buyer"), table.price_of("seller")
        value = None if low is None or high is None else (low + high) / 2
    elif (match := _SHARE.search(text)) and table.item.price and table.speaker == "buyer":
        value = table.item.price / 2 if match["half"] else table.item.price
        cue = (
            r"\b(?:pay|give|offer|do|take|about)\b"
            if match["half"]
            else r"\bi(?:'ll| will| can|'m happy to) (?:pay|give|do|take it)\b"
        )
        if not re.search(cue, _clause(text, match.start(), 0)) and match[0] != text.strip(" ?.!"):
            return []
    else:
        return []
    refused = _negated(_clause(text, match.start(), 0)) or _TURNED_DOWN.match(text[match.end() :])
    use: Use = "refused" if refused else "unclear" if value is None else "proposal"
    return [Figure(use, value or Decimal(0), match.start(), match.end())]
