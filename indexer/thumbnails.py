"""Reads the thumbnails that indexing keeps beside the photos' embeddings."""

import sqlite3
from contextlib import closing

from haggler.errors import NotFound, Unavailable
from indexer.market import MarketFolder


def read_thumbnail(market: MarketFolder, digest: str) -> bytes:
    """The file is opened for each read, so that an indexer never waits long for it."""
    try:
        with closing(
            sqlite3.connect(f"{market.embeddings_path.absolute().as_uri()}?mode=ro", uri=True)
        ) as db:
            row = db.execute("SELECT thumbnail FROM photos WHERE digest = ?", (digest,)).fetchone()
    except sqlite3.Error as error:
        raise Unavailable(f"cannot read the market's thumbnails: {error}") from error
    if row is None:
        raise NotFound(f"the market has no photo {digest[:40]!r}")
    return row[0]
