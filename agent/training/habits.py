"""Fits `Habits` to human dialogues: a regression for the agreed price, and counts for the rest."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from agent.habits import Habits, Side
from agent.training.reading import replay
from haggler.dialogues import Dialogue
from haggler.errors import InvalidInput
from haggler.negotiation import Role

_QUANTILES = np.linspace(0.025, 0.975, 20)
_ROUNDS = 5  # later rounds are too rare to count apart
_FEWEST = 50


@dataclass(frozen=True)
class _Haggle:
    prices: list[tuple[str, float]]  # who named which new price, in order
    agreed: float | None
    value: float | None  # the valuation's deal price


def fit_habits(dialogues: Sequence[Dialogue], deal_prices: Mapping[str, Decimal]) -> str:
    """The JSON for `load_habits`. A third of the items is kept from the planner, for the arena's opponent."""
    parts: dict[str, list[_Haggle]] = {"planner": [], "arena": []}
    for dialogue in dialogues:
        if haggle := _haggle(dialogue, deal_prices.get(dialogue.item.id)):
            parts["planner" if zlib.crc32(dialogue.item.id.encode()) % 3 else "arena"].append(haggle)
    if min(sum(bool(one.agreed and one.value) for one in part) for part in parts.values()) < _FEWEST:
        raise InvalidInput(f"too few dialogues to learn from: give at least {6 * _FEWEST} that end in a deal")
    fitted = {use: asdict(_fit(haggles)) for use, haggles in parts.items()}
    return (
        json.dumps(json.loads(json.dumps(fitted), parse_float=lambda text: round(float(text), 4)), indent=1)
        + "\n"
    )


def _haggle(dialogue: Dialogue, deal_price: Decimal | None) -> _Haggle | None:
    asking = float(dialogue.item.price or 0)
    if not asking or (dialogue.agreed_price and not dialogue.plausible_price):
        return None
    prices: list[tuple[str, float]] = []
    standing = {"seller": 1.0, "buyer": 0.0}
    for event, heard in replay(dialogue):
        share = float(heard.price or 0) / asking
        if 0.2 <= share <= 1 and share not in standing.values():
            prices.append((event.role, share))
            standing[event.role] = share
    if not any(role == "buyer" for role, _ in prices):
        return None
    agreed = dialogue.plausible_price
    return _Haggle(
        prices, agreed / asking if agreed else None, float(deal_price) / asking if deal_price else None
    )


def _fit(haggles: list[_Haggle]) -> Habits:
    deals = [one for one in haggles if one.agreed and one.value]
    inputs = np.array([[next(p for role, p in one.prices if role == "buyer"), one.value] for one in deals])
    agreed = np.array([one.agreed for one in deals])
    model = LinearRegression().fit(inputs, agreed)
    return Habits(
        dialogues=len(haggles),
        usual=float(agreed.mean()),
        usual_opening=float(inputs[:, 0].mean()),
        per_opening=float(model.coef_[0]),
        usual_value=float(inputs[:, 1].mean()),
        per_value=float(model.coef_[1]),
        spread=float(np.std(agreed - model.predict(inputs))),
        sides={"buyer": _side(haggles, "buyer"), "seller": _side(haggles, "seller")},
    )


def _side(haggles: list[_Haggle], role: Role) -> Side:
    openings, concessions, faced, took = [], [], [], []
    reached, broke = np.zeros(_ROUNDS), np.zeros(_ROUNDS)
    for haggle in haggles:
        own, facing, named = (1.0, None, 0) if role == "seller" else (None, 1.0, 0)
        for place, (who, price) in enumerate(haggle.prices):
            if who != role:
                facing = price
                if own is not None:
                    last = place == len(haggle.prices) - 1
                    faced.append([abs(price - own), named])
                    took.append(last and haggle.agreed is not None and abs(haggle.agreed - price) < 0.005)
                continue
            if not named:
                openings.append(price)
            if own is not None and facing is not None and facing != own:
                concessions.append(min(max((price - own) / (facing - own), 0), 1))
            own, named = price, named + 1
            reached[min(named, _ROUNDS) - 1] += 1
        if named and haggle.agreed is None:
            broke[min(named, _ROUNDS) - 1] += 1
    model = LogisticRegression(C=100).fit(faced, took)
    return Side(
        openings=np.quantile(openings, _QUANTILES).tolist(),
        concessions=np.quantile(concessions, _QUANTILES).tolist(),
        leaving=((broke + 1) / (reached + 5)).tolist(),  # smoothed, for the rounds that few reach
        accepting=[float(model.intercept_[0]), *model.coef_[0].tolist()],
    )
