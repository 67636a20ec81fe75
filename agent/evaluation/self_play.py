"""Two agents haggling, each behind its own reader and guard. Only words and formal acts cross the table."""

from collections.abc import Iterator
from decimal import Decimal

from agent import turns
from agent.backend import Backend, Move
from agent.evaluation.scenarios import Briefs
from agent.evaluation.transcripts import Line, Transcript
from agent.reading.message import Heard
from agent.state import State
from haggler.dialogues import Dialogue
from haggler.negotiation import Message, Role, opposite

MOST_TURNS = 30


class Episode:
    """Whoever spoke first among the people speaks first. A rejected offer, a crash or the turn cap is no deal."""

    def __init__(self, scenario: Dialogue, briefs: Briefs) -> None:
        self._scenario = scenario
        self._states = {role: State.of(brief) for role, brief in briefs.items()}
        self._role: Role = "seller" if scenario.events[0].role == "seller" else "buyer"
        self._lines: list[Line] = []
        self._price: float | None = None
        self.heard: Heard | None = None
        self.over = False

    @property
    def state(self) -> State:
        """That of the side whose turn it is."""
        return self._states[self._role]

    @property
    def transcript(self) -> Transcript:
        return Transcript(self._scenario, tuple(self._lines), self._price)

    def take_turn(self, backend: Backend) -> None:
        watched = _Watched(backend)
        turn = turns.respond(self.state, self.heard, watched)
        self._states[self._role] = self.state.after(turn)
        action, first = self._action(turn.act), watched.first
        wanted = (self._action(first.act), _number(first.price)) if first else None
        stock = first is None or first.text is None
        self._lines.append(
            Line(self._role, action, turn.text, _number(turn.price), wanted, turn.overruled, stock)
        )
        crashed = turn.overruled == turns.CRASHED
        if action == "accept" and not crashed:
            self._price = _number(turn.price)
        self.over = crashed or action in ("accept", "reject", "quit") or len(self._lines) >= MOST_TURNS
        if not self.over:
            message = Message(turn.text, "offer", turn.price) if action == "offer" else Message(turn.text)
            self._role = opposite(self._role)
            self._states[self._role], self.heard = turns.listen(self.state, message)

    def _action(self, act: str) -> str:
        """To turn down anything but a formal offer is only to talk."""
        formal = self.heard is not None and self.heard.act == "offer"
        return act if act in ("offer", "accept", "quit") or (act == "reject" and formal) else "message"


def play(scenario: Dialogue, briefs: Briefs, backend: Backend) -> Transcript:
    episode = Episode(scenario, briefs)
    while not episode.over:
        episode.take_turn(backend)
    return episode.transcript


class _Watched:
    """Notes a back end's first choice."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.first: Move | None = None

    def propose(self, state: State, heard: Heard | None) -> Iterator[Move]:
        for move in self._backend.propose(state, heard):
            if self.first is None and isinstance(move, Move):
                self.first = move
            yield move


def _number(price: object) -> float | None:
    return float(price) if isinstance(price, Decimal | float | int) else None
