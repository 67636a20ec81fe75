"""Tells a placeholder price ($1 for a car, $123456) from a real one ($1 for a paperback)."""

import re
from collections.abc import Sequence

import numpy as np

from indexer.records import Record

_KEYED_IN = re.compile(r"123(?:4(?:5(?:6(?:7(?:89?)?)?)?)?)?|(\d)\1{3,}|1{3}")
_ODD = np.log(3)  # a suspicious price that is this far from the expected one is a placeholder
_ABSURD = np.log(40)  # and so is any price this far from it


def suspicious(records: Sequence[Record]) -> np.ndarray:
    """Asking prices of the forms that people type when they will not name one."""
    found = np.array(
        [
            not one.sold_price and (one.price <= 1 or bool(_KEYED_IN.fullmatch(str(one.price))))
            for one in records
        ]
    )
    return found if found.mean() < 0.5 else np.zeros_like(found)


def placeholders(doubtful: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """`errors` are log prices less the prediction of a fit that had not seen them."""
    sizes = np.abs(errors)
    return np.where(doubtful, sizes > _ODD, sizes > max(_ABSURD, 6 * np.median(sizes)))
