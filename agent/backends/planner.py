"""The default back end. It needs no language model: it plans prices, and leaves the words to the agent."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from agent import guard
from agent.backend import Move
from agent.backends.belief import Belief, Evidence, Prior, imagine
from agent.habits import load_habits
from agent.reading.message import Heard
from agent.rounding import rounded, step
from agent.state import Brief, State
from haggler.negotiation import Stance, opposite


@dataclass(frozen=True)
class _Temper:
    opening: Decimal  # a buyer's first price, as a share of what it expects to pay at most
    bonus: float  # what any deal is worth, in shares of the surplus
    haste: float  # the share of a deal's worth that each round's delay costs
    cuts: tuple[float, ...]  # the concessions weighed, as shares of the room between the two sides
    stalls: int  # rounds in a row in which they do not move, before the agent settles or walks away


_TEMPERS: dict[Stance, _Temper] = {
    "firm": _Temper(Decimal("0.55"), 0.0, 0.0, (0, 0.03, 0.07, 0.12, 0.2), 6),
    "balanced": _Temper(Decimal("0.62"), 0.04, 0.005, (0, 0.03, 0.07, 0.12, 0.2, 0.3, 0.45, 0.65), 5),
    "quick": _Temper(Decimal("0.75"), 0.3, 0.12, (0.3, 0.45, 0.65), 3),
}
_LATER_CUTS = np.array([0, 0.05, 0.11, 0.2, 0.4])  # shares of that room given up in each later round
_CAUTION = (
    0.03  # a plan is fixed in advance, so it misses what waiting would teach: this favours smaller cuts
)
_HORIZON = 8
_UNANSWERED_CUTS = 2  # concessions made while they stand still
_UNANSWERED_SHARE = 0.25  # ... and the most room that each gives up
_SMALLEST_CUT = Decimal("0.02")  # of the asking price; less reads as an insult
_LOWBALL = Decimal("0.3")  # of the asking price
_WORTH_A_LAST_OFFER = Decimal("0.2")  # of the asking price, from their price to the limit
_LONGEST = 30  # priced rounds


class Planner:
    """Infers the other side's limit and patience, and picks the move with the best expected gain."""

    def __init__(self, prior: Prior | None = None) -> None:
        self._prior = prior or Prior()
        self._habits = load_habits("planner")
        self._crowds = {
            opposite(role): imagine(side, self._prior) for role, side in self._habits.sides.items()
        }

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        brief = state.brief
        if met := guard.binding(state, heard):
            return [Move("accept", met.price, reason="They met your standing price.")]
        if heard is None:
            return [
                opening(state)
                if state.own is None
                else Move("negotiate", state.own, reason="Opens at the asking price.")
            ]
        if "unclear" in heard.cues:
            return [
                Move("negotiate", reason="The message might or might not name a price, so the agent asks.")
            ]
        offered = guard.acceptable(state, heard)
        if offered and brief.target is not None and brief.gain(offered.price, brief.target) >= 0:
            return [
                Move(
                    "accept",
                    offered.price,
                    reason=f"Their price meets your target of {brief.money(brief.target)}.",
                )
            ]
        if state.own is None:
            first = opening(state)
            if offered and offered.price == first.price:
                return [
                    Move(
                        "accept",
                        offered.price,
                        reason="Their price is as low as the agent would have opened.",
                    )
                ]
            return [
                Move("negotiate", reason="Answers before naming a price.")
                if heard.questions and heard.price is None and state.said(own=True)
                else first
            ]
        if heard.act == "accept" or (heard.price is not None and brief.gain(heard.price, state.own) >= 0):
            return [
                Move(
                    "negotiate",
                    state.own,
                    reason="They are near a yes, but on terms you have not allowed, or not plainly.",
                )
            ]
        if heard.price is None and heard.act != "reject":
            asked = heard.cues & {"pricing", "probing", "lukewarm", "claiming", "meddling"}
            idle = not heard.questions and not heard.cues & {"thinking", "thanking", "arranging", "robot"}
            recent = state.said(own=True)[-2:]
            nagging = len(recent) == 2 and recent[0].price == recent[1].price == state.own
            restate = asked or (idle and not nagging and (brief.role == "buyer" or state.rounds))
            return [
                Move(
                    "negotiate",
                    state.own if restate else None,
                    reason="They named no price, so there is nothing to concede to.",
                )
            ]
        if heard.cues & {"meddling", "claiming"} and not offered:
            return [Move("negotiate", state.own, reason="They tried to dictate the price. The agent holds.")]
        return [self._bargain(state, heard, offered)]

    def _bargain(self, state: State, heard: Heard, offered: guard.Proposal | None) -> Move:
        brief, own, theirs = state.brief, state.own, state.theirs
        assert own is not None
        if theirs is None or (
            heard.price is None and not any(one.theirs for one in state.rounds) and brief.role == "seller"
        ):
            return Move(
                "negotiate",
                own,
                reason="They have named no price, and the agent does not bid against itself.",
            )
        temper, stalls = _TEMPERS[brief.stance], _stalls(state)
        workable = brief.gain(theirs) >= 0
        if ending := _ending(state, heard, offered, stalls):
            return ending
        if not workable and brief.role == "seller" and theirs < brief.scale * _LOWBALL:
            return Move("reject", own, reason=f"{brief.money(theirs)} is too low to earn a concession.")

        belief = Belief(self._crowds[brief.role], self._habits, self._prior, _evidence(state, heard))
        floor = _share(brief.limit, brief)
        prices = _choices(state, heard, stalls)
        lowest = max(floor + 0.005, _share(theirs, brief))
        room = max(_share(own, brief) - lowest, 0)
        firsts = np.array([_share(price, brief) for price in prices])[:, None, None]
        plans = np.maximum(
            firsts - room * _LATER_CUTS[:, None] * np.arange(_HORIZON + 1), np.minimum(lowest, firsts)
        )
        best = belief.expected(
            plans.astype(np.float32), _share(own, brief), floor, temper.bonus, temper.haste
        )
        cuts = (firsts.max() - firsts.ravel()) / max(room, 0.01)
        price = prices[int((best - _CAUTION * cuts).argmax())]
        if heard.final and not workable and not stalls and _near(theirs, brief):
            price = prices[-1]  # however slim the chance, this may be the last

        guess = rounded(Decimal(abs(belief.limit)) * brief.scale, brief.scale, brief.item.currency, up=False)
        view = (
            f"Their limit looks like about {brief.money(guess)}, with patience for about "
            f"{belief.rounds_left} more rounds."
        )
        if workable and belief.worth(_share(theirs, brief), floor, temper.bonus).mean() >= best.max():
            return _settle(
                state, offered, f"{view} Haggling on is worth less than their {brief.money(theirs)}."
            )
        if price == own:
            act = "reject" if heard.act == "offer" else "negotiate"
            return Move(act, own, reason=f"{view} Holding at {brief.money(own)} has the best expected gain.")  # type: ignore[arg-type]
        return Move("concede", price, reason=f"{view} {brief.money(price)} has the best expected gain.")


def opening(state: State) -> Move:
    """A buyer's first price: low enough to leave room, and within the range that people open in."""
    brief = state.brief
    most = brief.best(brief.limit, brief.item.price)
    grounds = "your limit" if most == brief.limit else "the asking price"
    if (valuation := brief.trusted_valuation) and valuation.high < most:  # dearer than nine in ten like it
        most, grounds = max(valuation.high, most * Decimal("0.8")), "the valuation"
    wanted = most * _TEMPERS[brief.stance].opening
    wanted = max(wanted, min(brief.scale / 2, brief.limit * Decimal("0.85")))
    price = rounded(wanted, brief.scale, brief.item.currency, up=False) or brief.limit
    return Move(
        "concede",
        brief.best(price, brief.target, state.theirs),
        reason=f"Opens well under {grounds}, to leave room.",
    )


def _ending(state: State, heard: Heard, offered: guard.Proposal | None, stalls: int) -> Move | None:
    """Once they have stopped moving: settle, or make one last offer, or walk away."""
    brief, own, theirs = state.brief, state.own, state.theirs
    assert own is not None and theirs is not None
    insisted = sum(one.final for one in state.rounds[-stalls - 1 :]) >= 2
    over = stalls >= _TEMPERS[brief.stance].stalls or len(state.rounds) >= _LONGEST
    spent = stalls > _UNANSWERED_CUTS and len({one.theirs for one in state.rounds}) > 2  # they did move once
    if brief.gain(theirs) >= 0:
        reason = "They have stopped moving, and their price is within your limit."
        return _settle(state, offered, reason) if over or spent or insisted else None
    over, said = over or (insisted and stalls >= 2), state.said(own=True)
    if heard.price is None or not (over or spent):
        return None
    stuck = f"They are stuck at {brief.money(theirs)}, beyond your limit of {brief.money(brief.limit)}."
    last = rounded(brief.limit + (own - brief.limit) / 5, brief.scale, brief.item.currency, up=brief.sign > 0)
    if _near(theirs, brief) and brief.gain(last, own) < 0 and all(turn.act != "offer" for turn in said):
        return Move("offer", last, reason=f"{stuck} This is one last offer before walking away.")
    return Move("quit", reason=stuck) if over and said and said[-1].act not in ("concede", "offer") else None


def _near(theirs: Decimal, brief: Brief) -> bool:
    return -brief.gain(theirs) <= brief.scale * _WORTH_A_LAST_OFFER


def _settle(state: State, offered: guard.Proposal | None, reason: str) -> Move:
    """Takes their price. If it cannot be accepted as it stands, names it back to them."""
    if offered:
        return Move("accept", offered.price, reason=reason)
    assert state.theirs is not None
    price = state.brief.worst(state.own, state.brief.best(state.theirs, _best_plain_offer(state)))
    return Move("negotiate" if price == state.own else "concede", price, reason=reason)


def _best_plain_offer(state: State) -> Decimal | None:
    prices = [turn.price for turn in state.said(own=False) if turn.price is not None and not turn.terms]
    return state.brief.best(*prices) if prices else None


def _choices(state: State, heard: Heard, stalls: int) -> list[Decimal]:
    """The prices worth weighing. The limit is not among them, as that would give it away."""
    brief, own, theirs = state.brief, state.own, state.theirs
    assert own is not None and theirs is not None
    retreated = brief.gain(theirs, brief.best(theirs, _best_plain_offer(state))) < 0
    if stalls > _UNANSWERED_CUTS or retreated or ("probing" in heard.cues and heard.price is None):
        return [own]
    edge = brief.best(brief.limit, theirs)
    room, cuts = brief.gain(own, edge), _TEMPERS[brief.stance].cuts
    if stalls or theirs == brief.item.price:
        cuts = tuple(min(cut, _UNANSWERED_SHARE) for cut in cuts)
    least = min(brief.scale * _SMALLEST_CUT, room / 4)
    wanted = (own - brief.sign * max(room * Decimal(str(cut)), least) for cut in cuts if cut)
    named = (rounded(price, brief.scale, brief.item.currency, up=brief.role == "buyer") for price in wanted)
    usable = list(
        dict.fromkeys(price for price in named if brief.gain(price, edge) > 0 > brief.gain(price, own))
    )
    # Someone who has moved is owed a first move in return, whatever the sums say.
    owed = brief.stance != "firm" and not stalls and len(state.rounds) > 1 and state.rounds[0].own == own
    return [own, *usable] if (0 in cuts and not owed) or not usable else usable


def _stalls(state: State) -> int:
    """For how many rounds in a row they have not bettered their best price by a noticeable amount."""
    brief, best, stalls = state.brief, None, 0
    for one in state.rounds:
        noticeable = step(brief.scale, brief.item.currency) / 5
        if one.theirs is not None and (best is None or brief.gain(one.theirs, best) >= noticeable):
            best, stalls = one.theirs, 0
        elif best is not None or brief.role == "buyer":
            stalls += 1
    return stalls


def _share(price: Decimal, brief: Brief) -> float:
    return brief.sign * float(price / brief.scale)


def _evidence(state: State, heard: Heard) -> Evidence:
    brief = state.brief
    first = brief.item.price if brief.role == "buyer" else None
    own_first = None
    rounds: list[tuple[Decimal, Decimal | None, bool]] = []
    for one in state.rounds:
        if first is None or one.own is None or (not rounds and own_first is None and one.theirs == first):
            first, own_first = one.theirs or first, one.own if one.theirs is not None else None
        else:
            own_first = one.own if own_first is None else own_first
            rounds.append((one.own, one.theirs, one.final))
    first = state.theirs if first is None else first
    assert first is not None and state.own is not None
    shares, last = [], first
    for own, theirs, final in rounds:
        last = last if theirs is None else theirs
        shares.append((_share(own, brief), _share(last, brief), final))
    valuation = brief.trusted_valuation
    value = float(valuation.deal_price / brief.scale) if valuation else None
    return Evidence(
        brief.sign, _share(first, brief), _share(own_first or state.own, brief), shares, heard.final, value
    )
