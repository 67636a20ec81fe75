"""`haggler agent`: runs the agent's gRPC server."""

from pathlib import Path

import click

from haggler_console.terminal import err


@click.command()
@click.option("--valuation", metavar="HOST:PORT", default="localhost:50051", help="The valuation service.")
@click.option("--port", type=click.IntRange(0, 65535), default=50052, help="0 takes any free port.")
@click.option(
    "--sessions",
    type=click.Path(path_type=Path),
    default="sessions.db",
    help="The session file. It is made if it is missing.",
)
@click.option("--backend", default="planner", help="The back end of sessions that name none.")
@click.option(
    "--idle-hours",
    type=click.FloatRange(0, min_open=True),
    default=168.0,
    help="An open session expires after this long without a turn.",
)
@click.option(
    "--valuation-timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=2.0,
    help="Seconds to wait for a valuation before going on without one.",
)
def agent(
    valuation: str, port: int, sessions: Path, backend: str, idle_hours: float, valuation_timeout: float
) -> None:
    """Serve the agent, which haggles as buyer or seller."""
    from agent.server import serve

    with serve(
        sessions,
        valuation,
        port,
        backend=backend,
        idle_seconds=idle_hours * 3600,
        valuation_seconds=valuation_timeout,
    ) as server:
        err.print(
            f"The agent is listening on {server.address}, with its sessions in {sessions}.", soft_wrap=True
        )
        server.wait_for_signal()
