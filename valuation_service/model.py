"""All the arrays of a generation, on disk and in memory."""

from dataclasses import dataclass, fields
from pathlib import Path

from indexer.catalogue import Catalogue
from indexer.features import Vocabulary
from valuation_service.calibration import Calibration
from valuation_service.discount import DiscountNet
from valuation_service.matching import MatchingNetwork
from valuation_service.regression import Regression


@dataclass(frozen=True)
class Model:
    """Each part has a folder of its own name."""

    vocabulary: Vocabulary
    catalogue: Catalogue
    regression: Regression
    network: MatchingNetwork
    calibration: Calibration
    discount: DiscountNet

    def save_fitted(self, folder: Path) -> None:
        """All but the catalogue, which indexing saves before the fit."""
        for name, part in vars(self).items():
            if part is not self.catalogue:
                part.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        return cls(*(field.type.load(folder / field.name) for field in fields(cls)))  # type: ignore[union-attr]
