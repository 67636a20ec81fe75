"""The summary that closes a run of the indexer."""

from collections import Counter
from pathlib import Path

from haggler_console.terminal import counted, out, printable
from indexer.staging import Report
from valuation_service.fitting.indexing import Indexed


def print_skipped(report: Report) -> None:
    first_rows = {reason: row for row, reason in reversed(report.skipped)}
    for reason, count in Counter(reason for _, reason in report.skipped).most_common():
        row = first_rows[reason]
        _say(f"  Skipped {count:,}: {reason} (first at {row.place})")
    for note, count in report.notes.most_common():
        _say(f"  {counted(count, 'time')}: {note}")


def print_summary(market: Path, report: Report, indexed: Indexed, seconds: float) -> None:
    manifest, fitted = indexed.manifest, indexed.fitted
    changes = {
        "added": report.added,
        "updated": report.updated,
        "unchanged": report.unchanged,
        "removed": report.removed,
    }
    changed = (
        ", ".join(f"{count:,} {change}" for change, count in changes.items() if count) or "nothing changed"
    )
    _say(f"Read {counted(report.rows, 'row')}: {changed}." if report.rows else f"Listings: {changed}.")
    print_skipped(report)
    _say(
        f"  Embedded {counted(report.titles_embedded, 'title')} and {counted(report.photos_embedded, 'photo')}."
    )
    for reason, count in fitted.set_aside.items():
        if count:
            _say(f"  Kept, but not used as comparables: {count:,} with {reason}")
    currency = (
        f"in {manifest.currency}" if manifest.currency else "in no named currency (--currency names one)"
    )
    _say(
        f"The market in {market} is ready: {manifest.listings:,} comparables, {manifest.basis} prices {currency}."
    )
    _say(f"  On its own listings, each left out in turn, the median error is {fitted.typical_error:.0%}.")
    _say(f"  Generation {manifest.generation}, made in {seconds:.0f} s.")


def _say(line: str) -> None:
    out.print(printable(line), soft_wrap=True)
