"""CSV, JSON and JSON Lines files to rows."""

import csv
import datetime
import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from haggler.errors import InvalidInput, NotFound
from haggler.listing import Listing
from indexer.files.options import ReadOptions
from indexer.files.row import Row


def read_rows(paths: Sequence[Path], options: ReadOptions) -> Iterator[Row]:
    for path in paths:
        if not path.exists():
            raise NotFound(f"{path}: no such file or folder")
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            for number, values in enumerate(_records(file), 1):
                yield _row(file, number, values, options)


def _records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".csv":
            return list(csv.DictReader(file))
        return json.load(file) if path.suffix == ".json" else [json.loads(line) for line in file]


def _amount(value: object) -> Decimal | None:
    return None if value in (None, "", "FREE") else Decimal(str(value).lstrip("$£").replace(",", ""))


def _row(file: Path, number: int, values: dict[str, Any], options: ReadOptions) -> Row:
    get = {key.lower(): value for key, value in values.items()}.get
    price = get("price", get("asking", get("asking_price")))
    sign = {"$": "USD", "£": "GBP"}.get(str(price)[:1], "USD" if get("post_id") else options.currency)
    description, date = get("description"), get("date")
    attributes = dict(get("attrs") or get("attributes") or {})
    id = str(get("id") or get("post_id") or "")
    try:
        listing = Listing(
            get("title") or get("name") or "",
            "\n".join(description) if isinstance(description, list) else description,
            get("category"),
            _amount(price),
            currency=sign,
            photos=[file.parent / photo] if (photo := get("photo")) else [],
            condition=get("condition") or attributes.pop("condition", ""),
            attributes=attributes,
            date=datetime.datetime.strptime(date, "%m/%d/%Y") if date and "/" in date else date,
            id=id,
        )
    except InvalidInput as error:
        return Row(file, number, values, None, problem=str(error), id=id)
    return Row(file, number, values, listing, _amount(get("final")), _amount(get("true_price")), id=id)
