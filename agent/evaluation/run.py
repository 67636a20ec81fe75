"""An evaluation from top to bottom: self-play in each scenario, measured beside the people who played it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.backend import Backend
from agent.evaluation.measures import Measures, measure
from agent.evaluation.scenarios import briefs
from agent.evaluation.self_play import play
from agent.evaluation.transcripts import Transcript, of_people
from haggler import Valuation
from haggler.dialogues import Dialogue
from haggler.negotiation import Role


@dataclass(frozen=True)
class Evaluation:
    """Every one of `dialogues` serves as a reference, whichever of them are played."""

    dialogues: Sequence[Dialogue]
    valuations: Mapping[str, Valuation]
    seed: int = 0

    def play(
        self, backend: Backend, scenarios: Iterable[Dialogue], biased: Collection[Role] = ()
    ) -> list[Transcript]:
        return [
            play(one, briefs(one, self.valuations.get(one.item.id), self.seed, biased), backend)
            for one in scenarios
        ]

    def measure(self, played: Sequence[Transcript]) -> Measures:
        estimates = {id: float(one.deal_price) for id, one in self.valuations.items()}
        return measure(played, self._people, estimates)

    def people(self, scenarios: Iterable[Dialogue]) -> list[Transcript]:
        wanted = set(map(id, scenarios))
        return [one for one in self._people if id(one.scenario) in wanted]

    @cached_property
    def _people(self) -> list[Transcript]:
        return [of_people(one) for one in self.dialogues]
