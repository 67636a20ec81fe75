"""The flags that say how files are read, for every command that reads them."""

import dataclasses
import datetime
import functools
from collections.abc import Callable
from typing import Any

import click

from indexer.files.options import ReadOptions


class _Repeatable(click.types.StringParamType):
    envvar_list_splitter = ";"  # headers have spaces in them


def _to_columns(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        name, equals, header = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not of the form FIELD=HEADER, such as title=Type")
        columns[name.strip().lower()] = header.strip()
    return columns


def _to_day(_context: click.Context, _option: click.Parameter, when: datetime.datetime | None) -> object:
    return when and when.date()


def _option(flag: str, *names: str, **settings: Any) -> Callable[[Any], Any]:
    variable = "HAGGLER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


_OPTIONS = (
    _option(
        "--column",
        "columns",
        type=_Repeatable(),
        multiple=True,
        callback=_to_columns,
        metavar="FIELD=HEADER",
        help="Read a field from this column, as in title=Type. Repeatable.",
    ),
    _option(
        "--ignore-column",
        "ignore",
        type=_Repeatable(),
        multiple=True,
        metavar="HEADER",
        help="Do not read this column. Repeatable.",
    ),
    _option("--sold", is_flag=True, help="The prices are what the items sold for."),
    _option(
        "--as-of",
        type=click.DateTime(["%Y-%m-%d"]),
        callback=_to_day,
        metavar="YYYY-MM-DD",
        help='The day the file was made, for dates such as "1 day ago" and "Sep-27".',
    ),
    _option("--currency", default="", metavar="CODE", help="The currency of prices that do not tell it."),
    _option("--encoding", default="", metavar="NAME", help="The text encoding, if not UTF-8: cp1252, say."),
    _option(
        "--date-order",
        type=click.Choice(["dmy", "mdy"], case_sensitive=False),
        help="How to read 01/02/2024.",
    ),
    _option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, to read a price of 1.234."),
    _option("--sheet", default="", metavar="NAME", help="The sheet of a workbook that has several."),
    _option("--download-photos", is_flag=True, help="Download the photos that are given as URLs."),
    _option("--allow-private-urls", is_flag=True, help="Download photos from private addresses too."),
)


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the reading flags to a command, which receives them as one argument, `reading`."""

    @functools.wraps(command)
    def with_reading(*args: Any, **kwargs: Any) -> Any:
        given = {field.name: kwargs.pop(field.name, None) for field in dataclasses.fields(ReadOptions)}
        reading = ReadOptions(**{name: value for name, value in given.items() if value is not None})
        return command(*args, reading=reading, **kwargs)

    for option in reversed(_OPTIONS):
        option(with_reading)
    return with_reading
