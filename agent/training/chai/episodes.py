"""A human dialogue as the paper's episode (section 3.2): each turn's state, and the action taken in it."""

from dataclasses import replace
from decimal import Decimal

from agent.backend import Move
from agent.backends.chai.situation import Kind
from agent.evaluation.scenarios import briefs
from agent.training.replay import Step, steps
from haggler import Valuation
from haggler.dialogues import Dialogue

# Of the asking price. The people had no limit, and below this a price is a typo.
_SELLER_FLOOR = Decimal("0.2")


def episode(dialogue: Dialogue, valuation: Valuation | None) -> list[Step]:
    """The first steps of the dialogue's script. It ends as soon as one side takes the other's price."""
    both = dict(briefs(dialogue, valuation))
    both["seller"] = replace(both["seller"], limit=both["seller"].scale * _SELLER_FLOOR)
    taken: list[Step] = []
    for step in steps(dialogue, both):
        if step.move.act == "offer" and step.move.price == step.state.theirs and dialogue.agreed_price:
            return [*taken, replace(step, move=Move("accept", step.move.price))]
        taken.append(step)
    return taken


def kind(move: Move) -> Kind:
    if move.act in ("negotiate", "concede"):
        return "message" if move.price is None else "proposal"
    return move.act
