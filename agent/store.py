"""Sessions in one SQLite file. A change is acknowledged only once it is committed.

Sessions, turns and replies are kept as their protobuf messages, which stay readable as fields are added.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from haggler import negotiation_wire as wire
from haggler.errors import InvalidInput, NotPossible, Unavailable
from haggler.negotiation import Reply, Role, SessionInfo, Status, Turn
from haggler.v1 import negotiation_pb2 as pb

FORMAT = 1
_APPLICATION = 0x48474C52  # "HGLR": tells a session file from any other database
_SCHEMA = f"""
BEGIN;
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, guest_token TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL, item_id TEXT NOT NULL, status TEXT NOT NULL, updated REAL NOT NULL,
    revision INTEGER NOT NULL, request BLOB NOT NULL, session BLOB NOT NULL);
CREATE INDEX by_item ON sessions (item_id, role);
CREATE INDEX by_status ON sessions (status, updated);
CREATE INDEX by_revision ON sessions (revision);
CREATE TABLE turns (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE, place INTEGER NOT NULL,
    turn BLOB NOT NULL, PRIMARY KEY (session_id, place)) WITHOUT ROWID;
CREATE TABLE replies (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE, turn_id TEXT NOT NULL,
    request BLOB NOT NULL, reply BLOB NOT NULL, PRIMARY KEY (session_id, turn_id)) WITHOUT ROWID;
CREATE TABLE reservations (
    item_id TEXT NOT NULL, role TEXT NOT NULL, session_id TEXT NOT NULL,
    PRIMARY KEY (item_id, role)) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    """One agent at a time owns the file. Every method but `close` and `wait` runs inside `transaction`."""

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise InvalidInput(f"{path} is a folder; --sessions takes a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._owned = FileLock(f"{path.resolve()}.lock", thread_local=False)
        try:
            self._owned.acquire(timeout=0)
        except Timeout:
            raise NotPossible(f"another agent is using the session file {path}") from None
        try:
            self._db = _open(path)
        except BaseException:
            self._owned.release()
            raise
        self._changed = threading.Condition(threading.Lock())
        self.revision: int = self._db.execute("SELECT coalesce(max(revision), 0) FROM sessions").fetchone()[0]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._changed:
            revision = self.revision
            try:
                with self._db:
                    yield
            except sqlite3.OperationalError as error:
                raise Unavailable(
                    f"the session file cannot be written ({error}); nothing was changed"
                ) from error
            if self.revision != revision:
                self._changed.notify_all()

    def wait(self, revision: int, seconds: float) -> None:
        """Returns once something has changed since `revision`, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self.revision > revision, seconds)

    def close(self) -> None:
        with self._changed:
            self._db.close()
        self._owned.release()

    def insert(self, session: SessionInfo, request: bytes) -> None:
        self.revision += 1
        self._db.execute(
            "INSERT INTO sessions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                session.id,
                session.guest_token,
                session.role,
                session.item.id,
                session.status,
                session.updated,
                self.revision,
                request,
                _packed(session),
            ),
        )

    def update(self, session: SessionInfo, new_turns: Sequence[Turn] = ()) -> None:
        """`new_turns` are the last of `session.turns`."""
        self.revision += 1
        self._db.execute(
            "UPDATE sessions SET status = ?, updated = ?, revision = ?, session = ? WHERE id = ?",
            (session.status, session.updated, self.revision, _packed(session), session.id),
        )
        self._db.executemany(
            "INSERT INTO turns VALUES (?, ?, ?)",
            [
                (session.id, place, wire.encode_turn(turn, session.item.currency).SerializeToString())
                for place, turn in enumerate(new_turns, len(session.turns) - len(new_turns))
            ],
        )

    def delete(self, id: str) -> None:
        self._db.execute("DELETE FROM sessions WHERE id = ?", (id,))

    def owner_of(self, credential: str) -> str | None:
        """The id of the session that has this id or guest token."""
        return self._one("SELECT id FROM sessions WHERE id = ?1 OR guest_token = ?1", credential)

    def request_of(self, id: str) -> bytes | None:
        return self._one("SELECT request FROM sessions WHERE id = ?", id)

    def latest(self, item_id: str, request: bytes, turn_id: str) -> str | None:
        """Of the item's sessions that this request started: the one that has had this turn, else the newest."""
        return self._one(
            "SELECT id FROM sessions INDEXED BY by_item WHERE item_id = ? AND request = ? ORDER BY"
            " EXISTS (SELECT 1 FROM replies WHERE session_id = id AND turn_id = ?) DESC, number DESC LIMIT 1",
            item_id,
            request,
            turn_id,
        )

    def revision_of(self, id: str) -> int | None:
        return self._one("SELECT revision FROM sessions WHERE id = ?", id)

    def load(self, id: str) -> SessionInfo | None:
        if (packed := self._one("SELECT session FROM sessions WHERE id = ?", id)) is None:
            return None
        rows = self._db.execute("SELECT turn FROM turns WHERE session_id = ? ORDER BY place", (id,))
        return replace(
            _unpacked(packed), turns=tuple(wire.decode_turn(pb.Turn.FromString(row[0])) for row in rows)
        )

    def page(
        self, order: str, after: int, status: Status | None, item_id: str, size: int
    ) -> list[tuple[int, SessionInfo]]:
        """Sessions without their turns, each with its place in `order`: "number" (age) or "revision"."""
        column = {"number": "number", "revision": "revision"}[order]
        rows = self._db.execute(
            f"SELECT {column}, session FROM sessions WHERE {column} > ?1 AND (?2 IS NULL OR status = ?2)"
            f" AND (?3 = '' OR item_id = ?3) ORDER BY {column} LIMIT ?4",
            (after, status, item_id, size),
        )
        return [(place, _unpacked(packed)) for place, packed in rows]

    def idle_since(self, moment: float, size: int) -> list[str]:
        query = "SELECT id FROM sessions WHERE status = 'open' AND updated < ? LIMIT ?"
        return [row[0] for row in self._db.execute(query, (moment, size))]

    def open_on(self, item_id: str, role: Role) -> list[str]:
        query = (
            "SELECT id FROM sessions INDEXED BY by_item WHERE item_id = ? AND role = ? AND status = 'open'"
        )
        return [row[0] for row in self._db.execute(query, (item_id, role))]

    def remember(self, id: str, turn_id: str, request: bytes, reply: Reply) -> None:
        packed = wire.encode_reply(reply).SerializeToString()
        self._db.execute("INSERT INTO replies VALUES (?, ?, ?, ?)", (id, turn_id, request, packed))

    def recall(self, id: str, turn_id: str) -> tuple[bytes, Reply] | None:
        row = self._db.execute(
            "SELECT request, reply FROM replies WHERE session_id = ? AND turn_id = ?", (id, turn_id)
        ).fetchone()
        return row and (row[0], wire.decode_reply(pb.Reply.FromString(row[1])))

    def reserved_by(self, item_id: str, role: Role) -> str | None:
        return self._one("SELECT session_id FROM reservations WHERE item_id = ? AND role = ?", item_id, role)

    def reserve(self, item_id: str, role: Role, id: str) -> None:
        self._db.execute("INSERT INTO reservations VALUES (?, ?, ?)", (item_id, role, id))

    def release(self, item_id: str, role: Role) -> None:
        self._db.execute("DELETE FROM reservations WHERE item_id = ? AND role = ?", (item_id, role))

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def _packed(session: SessionInfo) -> bytes:
    return wire.encode_session(replace(session, turns=())).SerializeToString()


def _unpacked(packed: bytes) -> SessionInfo:
    return wire.decode_session(pb.Session.FromString(packed))


def _open(path: Path) -> sqlite3.Connection:
    os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))  # it holds limits and credentials
    db = sqlite3.connect(path, check_same_thread=False)
    try:
        application, version, tables = (
            db.execute(query).fetchone()[0]
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_schema",
            )
        )
        if application != _APPLICATION and tables:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > FORMAT:
            raise NotPossible(
                f"the session file {path} has format {version}, and this Haggler reads up to {FORMAT}: upgrade it"
            )
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        )
        if not tables:
            db.executescript(_SCHEMA)
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise InvalidInput(f"{path} is not a Haggler session file: {error}") from None
        raise
    return db
