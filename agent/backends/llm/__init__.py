"""The back end `llm`: `planner` decides, and a language model behind an OpenAI-compatible endpoint words it."""

from agent.backends.llm.backend import Llm

__all__ = ["Llm"]
