import datetime
import os

import click
from click.testing import CliRunner

from haggler_console.dry_run import show_reading
from haggler_console.file_options import file_options
from indexer.files import ReadOptions


def options_from(*args, **env):
    found = []

    @click.command()
    @file_options
    @click.option("--other")
    def command(other, reading):
        found.append(reading)

    result = CliRunner().invoke(command, args, env=env)
    return found[0] if found else result.output


def test_flags_and_variables_give_the_same_options():
    expected = ReadOptions(
        columns={"title": "Item name", "price": "Ask"},
        sold=True,
        as_of=datetime.date(2024, 3, 10),
        currency="EUR",
    )
    flags = ["--column", "title=Item name", "--column", "price=Ask", "--sold", "--as-of", "2024-03-10"]
    assert options_from(*flags, "--currency", "eur") == expected
    assert expected == options_from(
        HAGGLER_COLUMN="title=Item name;price=Ask",
        HAGGLER_SOLD="1",
        HAGGLER_AS_OF="2024-03-10",
        HAGGLER_CURRENCY="EUR",
    )
    assert options_from() == ReadOptions()
    assert "FIELD=HEADER" in options_from("--column", "Type")


def test_a_dry_run_shows_the_columns_the_listings_and_what_is_skipped(tmp_path, capsys):
    path = tmp_path / "made_up.csv"
    path.write_text(
        "Name;Preis;Year;Fees\x1b[2J\n[red]Lamp;1.200 €;1999;3\nDesk;VB;;\nSofa;VB;;\nRug;;;\n", "utf-8"
    )
    show_reading([path], ReadOptions())
    printed = " ".join(capsys.readouterr().out.split())
    for part in (
        "separated by semicolons",
        "title Name price Preis attributes Year not read Fees",
        "2 [red]Lamp €1,200",
        "1 of 4 rows",
        "Skipped 2, first at line 3: the price is words",
        "Skipped 1, first at line 5: the price is blank",
    ):
        assert part in printed
    assert "\x1b" not in printed


def test_a_title_that_the_terminal_cannot_show_does_not_stop_the_run(tmp_path, haggler_command):
    (file := tmp_path / "listings.csv").write_text("title,price\nLamp 灯,$5\n", encoding="utf-8")
    done = haggler_command("index", file, "--dry-run", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and "Lamp ?" in done.stdout
