"""How long work reports on itself."""

from collections.abc import Callable

# The stage's name, the steps done, and the steps in all (None when that is not known).
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """Reports to nobody."""
