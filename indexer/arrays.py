"""Dataclasses of arrays on disk: one `.npy` file a field, mapped into memory when read. No pickles."""

from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np


class Arrays:
    """The base of a dataclass whose fields are all arrays."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name), allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        # `asarray` sheds the memmap subclass, whose hooks would cost more than the small reads themselves.
        return cls(
            **{f.name: np.asarray(np.load(folder / f"{f.name}.npy", mmap_mode="r")) for f in fields(cls)}
        )
