"""What the user can say about how their files are to be read."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

from haggler.errors import InvalidInput
from haggler.money import decimals
from indexer.files.headers import FIELDS


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> header; "" leaves the field empty
    ignore: tuple[str, ...] = ()  # headers that are not read
    sold: bool = False  # the file's prices are what the items sold for
    as_of: datetime.date | None = None  # the day of the scrape, for "1 day ago" and "Sep-27"
    currency: str = ""  # ISO 4217, for prices that name none or only a shared sign such as "Rs"
    encoding: str = ""  # of text files; "" is UTF-8, or what a byte-order mark says
    date_order: str = ""  # "dmy" or "mdy", where 01/02/2024 could be either
    decimal: str = ""  # "." or ",", where 1.234 could be either
    sheet: str = ""  # of a workbook that has several, or the key of one of a JSON file's lists
    download_photos: bool = False
    allow_private_urls: bool = False
    open_photos: bool = True  # False for uploads: no path or URL that a file names is touched
    need_price: bool = False  # True when indexing: a file with no price column is refused

    def __post_init__(self) -> None:
        columns = {_SAME_FIELD.get(name, name): header for name, header in self.columns.items()}
        vars(self).update(columns=columns, currency=self.currency.strip().upper())
        decimals(self.currency)  # refuses an unknown code
        if unknown := [name for name in columns if name not in FIELDS]:
            raise InvalidInput(f"--column: {unknown[0]!r} is not a field; the fields are {', '.join(FIELDS)}")
        try:
            "a".encode(self.encoding or "ascii")
        except (LookupError, ValueError):
            raise InvalidInput(f"--encoding: {self.encoding!r} is not an encoding, such as cp1252") from None


_SAME_FIELD = {"asking_price": "price", "photo": "photos", "link": "url"}
