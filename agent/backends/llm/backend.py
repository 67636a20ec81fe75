"""The planner's finished reply goes to the model as a draft, and the model's version goes to the guard."""

import logging
import os

from agent import turns
from agent.backend import Move
from agent.backends.llm.endpoint import Endpoint
from agent.backends.llm.rewording import cleaned, divided, drift, prompt
from agent.backends.planner import Planner
from agent.reading.message import Heard
from agent.state import State
from haggler.errors import Unavailable

_log = logging.getLogger(__name__)


class Llm:
    """The planner's moves, worded by the language model at HAGGLER_LLM_URL."""

    def __init__(self, endpoint: Endpoint | None = None) -> None:
        self._endpoint = endpoint or Endpoint.configured(os.environ)
        self._planner = Planner()

    def propose(self, state: State, heard: Heard | None) -> list[Move]:
        draft = turns.respond(state, heard, self._planner)

        def planners(why: str) -> list[Move]:
            return [Move(draft.act, draft.price, reason=f"{draft.reason} (In the planner's words: {why}.)")]

        kept, wording = divided(draft, state)
        if not wording:
            return planners("answers and quotations are never reworded")
        try:
            seed = (state.brief.seed + len(state.turns)) % 2**31
            text = cleaned(self._endpoint.complete(prompt(wording, state), seed))
        except Unavailable as error:
            _log.warning("A reply went out in the planner's words: %s.", error)
            return planners(str(error))
        if change := drift(text, wording, draft, state):
            return planners(f"the language model {change}")
        return [Move(draft.act, draft.price, f"{kept} {text}".lstrip(), draft.reason, draft.cites)]
