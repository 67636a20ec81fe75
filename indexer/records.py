"""The record of a market: every listing that it holds, one JSON object a line. All else derives from it."""

import datetime
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from haggler.listing import Listing

_TRACKING = (
    "utm_",
    "_trk",
    "__",
    "mc_",
    "ref",
    "track",
    "search_",
    "pf_rd",
    "pd_rd",
    "amdata",
    "itmmeta",
    "itmprp",
)
_TRACKING_EXACT = {
    "fbclid",
    "gclid",
    "msclkid",
    "igshid",
    "hash",
    "sd",
    "reason",
    "campid",
    "mkevt",
    "mkcid",
    "_skw",
}


@dataclass(frozen=True)
class Record:
    """A listing with an id and a price. Its photos are known by their digests, not their files."""

    listing: Listing
    sold_price: Decimal | None = None
    photos: tuple[str, ...] = ()
    added: datetime.date | None = None  # the day on which an indexed file last held it

    @property
    def price(self) -> Decimal:
        """What it sold for, or else what was asked."""
        price = self.sold_price or self.listing.price
        assert price is not None
        return price


class Identities:
    """Gives each row of one run its id: its own, or else one made from its link or its content."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def __call__(self, item: Listing, sold_price: Decimal | None) -> str:
        if item.id:
            return item.id
        if link := plain_link(item.url):
            # A shop's page sells the same product again and again, and each sale counts.
            content = [link, str(item.date), str(sold_price)] if sold_price else [link]
        else:
            content = [
                item.title,
                item.description,
                item.category,
                item.condition,
                str(item.price),
                str(sold_price),
            ]
            content += [*sorted(map(str, item.attributes.items())), str(item.date) if sold_price else ""]
        digest = hashlib.sha256(json.dumps(content).casefold().encode()).hexdigest()[:16]
        if sold_price:  # two equal rows are two sales, where two equal adverts are one
            self._seen[digest] += 1
            if self._seen[digest] > 1:
                return f"{digest}-{self._seen[digest]}"
        return digest


def plain_link(url: str) -> str:
    """The link without what differs between two visits to one page."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    query = sorted(
        f"{name}={value}"
        for name, value in parse_qsl(parts.query)
        if not name.lower().startswith(_TRACKING) and name.lower() not in _TRACKING_EXACT
    )
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""  # a single-page site's own path
    return "&".join([parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/") + route, *query])


def write_records(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            fields = vars(record.listing) | {
                "photos": record.photos,
                "sold_price": record.sold_price,
                "added": record.added,
            }
            present = {name: value for name, value in fields.items() if value}
            file.write(json.dumps(present, ensure_ascii=False, default=str) + "\n")


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for line in file:
            fields = json.loads(line)
            sold_price, photos, added = (
                fields.pop("sold_price", None),
                fields.pop("photos", ()),
                fields.pop("added", None),
            )
            yield Record(
                Listing(**fields),
                sold_price and Decimal(sold_price),
                tuple(photos),
                added and datetime.date.fromisoformat(added),
            )
