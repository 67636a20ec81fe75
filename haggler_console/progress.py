"""A progress bar on standard error; one line a stage when that is not a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress as bars

from haggler_console.terminal import err
from indexer.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    columns = (
        bars.TextColumn("{task.description:36}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, console=err, refresh_per_second=4, disable=not err.is_terminal) as display:

        def finish() -> None:
            for task in display.tasks:
                display.update(task.id, total=1, completed=1)

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                finish()
                tasks[stage] = display.add_task(stage, total=total)
                if not err.is_terminal:
                    err.print(f"{stage}...")
            display.update(tasks[stage], completed=done, total=total)

        yield report
        finish()
