"""An item for sale. It is checked once, when it is made, so whatever holds a `Listing` can trust it."""

import datetime
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from haggler import limits
from haggler.errors import InvalidInput
from haggler.money import Amount, decimals, to_amount

Photo = bytes | str | os.PathLike[str]


@dataclass(frozen=True, init=False)
class Listing:
    """Only `title` is required. `price` is the asking price. A photo is a path, or an image file's bytes."""

    title: str
    description: str
    category: str
    price: Decimal | None
    currency: str
    photos: tuple[Photo, ...]
    condition: str
    attributes: Mapping[str, str]
    date: datetime.date | None
    id: str
    url: str

    def __init__(
        self,
        title: str,
        description: str | None = "",
        category: str | None = "",
        price: Amount | None = None,
        *,
        currency: str = "",
        photos: Sequence[Photo] | Photo = (),
        condition: str | None = "",
        attributes: Mapping[str, object] | None = None,
        date: datetime.date | str | None = None,
        id: str | int | None = "",
        url: str | None = "",
    ) -> None:
        title = to_text(title, "title", limits.TITLE_CHARS)
        if not title:
            raise InvalidInput("the title is empty: say what the item is")
        photos = (photos,) if isinstance(photos, bytes | str | os.PathLike) else tuple(photos)
        if len(photos) > limits.PHOTOS:
            raise InvalidInput(f"the item has {len(photos)} photos; the limit is {limits.PHOTOS}")
        currency = currency.upper()
        decimals(currency)  # refuses an unknown code
        vars(self).update(
            title=title,
            description=to_text(description, "description", limits.DESCRIPTION_CHARS),
            category=to_text(category, "category"),
            price=None if price is None else to_amount(price, currency),
            currency=currency,
            photos=photos,
            condition=to_text(condition, "condition"),
            attributes=to_attributes(attributes),
            date=to_date(date),
            id=to_text(id, "id"),
            url=to_text(url, "link"),
        )


def to_text(value: object, name: str, limit: int = limits.FIELD_CHARS) -> str:
    text = "" if value is None else str(value).strip()
    if len(text) > limit:
        raise InvalidInput(f"the {name} has {len(text):,} characters; the limit is {limit:,}")
    # Scrapers that cut text short leave halves of emoji, which neither protobuf nor a tokenizer takes.
    return text if text.isascii() else text.encode(errors="ignore").decode()


def to_attributes(attributes: Mapping[str, object] | None) -> dict[str, str]:
    if not attributes:
        return {}
    if len(attributes) > limits.ATTRIBUTES:
        raise InvalidInput(f"there are {len(attributes)} attributes; the limit is {limits.ATTRIBUTES}")
    pairs = (
        (to_text(key, "attribute name"), to_text(value, "attribute")) for key, value in attributes.items()
    )
    return {key: value for key, value in pairs if value}


def to_date(value: datetime.date | str | None) -> datetime.date | None:
    if isinstance(value, datetime.datetime):
        return value.date()
    if not isinstance(value, str):
        return value
    try:
        return datetime.date.fromisoformat(value) if value else None
    except ValueError:
        raise InvalidInput(f"the date {value[:40]!r} is not of the form YYYY-MM-DD") from None


def photo_bytes(photo: Photo) -> bytes:
    """The encoded image. Paths are opened on the caller's side only: a server is sent bytes."""
    if not isinstance(photo, bytes):
        try:
            with Path(photo).open("rb") as file:
                photo = file.read(limits.PHOTO_BYTES + 1)
        except OSError as error:
            raise InvalidInput(f"cannot read the photo {os.fspath(photo)!r}: {error.strerror}") from None
    if len(photo) > limits.PHOTO_BYTES:
        raise InvalidInput(f"a photo is over the limit of {limits.PHOTO_BYTES // 2**20} MB")
    return photo
