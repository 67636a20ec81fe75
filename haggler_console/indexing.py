"""Runs the indexer for a person: a progress bar while it works, and a summary when it is done."""

import time
from pathlib import Path

from haggler.errors import HagglerError
from haggler_console.index_report import print_skipped, print_summary
from haggler_console.progress import progress_bar
from indexer.files import write_rows
from indexer.market import MarketFolder
from indexer.staging import Report
from valuation_service.fitting.indexing import Change, index_market


def run_indexer(market: Path, change: Change, skipped_file: Path | None = None) -> None:
    started, report = time.monotonic(), Report()
    try:
        with progress_bar() as progress:
            indexed = index_market(MarketFolder(market), change, report, progress)
    except HagglerError:
        print_skipped(report)  # often the reason that too few listings are left
        raise
    else:
        print_summary(market, report, indexed, time.monotonic() - started)
    finally:
        if skipped_file and report.rows:
            write_rows(
                skipped_file, ({**row.values, "skipped_because": reason} for row, reason in report.skipped)
            )
