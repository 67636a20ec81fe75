"""What makes two adverts one. Indexing and retrieval both ask here."""

import numpy as np

from indexer.features import PHOTO, Features, Profiles


def are_reposts(
    item: Features | Profiles, dense: np.ndarray, similarities: np.ndarray, described: np.ndarray
) -> np.ndarray:
    """Which adverts repeat `item`: the same description or photo under a like title. A title alone is not enough.

    `similarities` are the adverts' `sketch_similarities` to the item.
    """
    title, words, attributes = similarities.T
    same = np.zeros(len(dense), bool)
    if item.described:
        # The title's words are in `words` too, so the more alike the titles, the more of the rest must match.
        same = described & (title > 0.3) & (words > 0.82 + 0.12 * title)
    if item.pictured:
        photo, photos = item.dense[PHOTO], dense[:, PHOTO]
        same |= (title > 0.6) & (
            photos @ photo > 0.97 * np.linalg.norm(photos, axis=1) * np.linalg.norm(photo)
        )
    # A dealer's one description serves many cars, which their attributes tell apart.
    return same & ((attributes > 0.9) | (attributes == 0))
