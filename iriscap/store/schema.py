"""The stored format. Format N is what the first N migrations make; a released migration never changes."""

import sqlite3
from contextlib import closing

APPLICATION_ID = int.from_bytes(b"IRIS", "big")

MIGRATIONS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE state (key TEXT PRIMARY KEY, sealed BLOB NOT NULL)",
        "CREATE TABLE keys (slot INTEGER PRIMARY KEY, sealed BLOB NOT NULL)",
        """CREATE TABLE people (
            slot INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, tag TEXT NOT NULL UNIQUE,
            change INTEGER NOT NULL UNIQUE, sealed BLOB NOT NULL)""",
        "CREATE TABLE samples (slot INTEGER PRIMARY KEY, sealed BLOB NOT NULL)",
        """CREATE TABLE codes (
            slot INTEGER NOT NULL, trait TEXT NOT NULL, encoder TEXT NOT NULL, sealed BLOB NOT NULL,
            PRIMARY KEY (slot, trait))""",
        "CREATE INDEX codes_by_encoder ON codes (slot, trait, encoder)",
        """CREATE TABLE removals (
            id TEXT PRIMARY KEY, tag TEXT NOT NULL, change INTEGER NOT NULL UNIQUE, sealed BLOB NOT NULL)""",
        "CREATE INDEX removals_by_tag ON removals (tag)",
        "CREATE TABLE names (slot INTEGER PRIMARY KEY, tag TEXT NOT NULL UNIQUE, sealed BLOB NOT NULL)",
        """CREATE TABLE log (
            number INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, turn INTEGER NOT NULL, name INTEGER,
            sealed BLOB NOT NULL, UNIQUE (attempt, turn))""",
    ),
    (
        "CREATE TABLE head (sealed BLOB NOT NULL)",
        "CREATE TABLE ledger (change INTEGER PRIMARY KEY, sealed BLOB NOT NULL)",
        "CREATE TABLE spare_head (sealed BLOB NOT NULL)",
        # Without it, a program of format 1 that still has the file open decides nothing more.
        "DROP TABLE state",
        "DROP INDEX IF EXISTS codes_by_encoder",
        "DROP INDEX IF EXISTS removals_by_tag",
    ),
    # A program of format 2 would ignore people's terms. If it has the file open, it can now log no decision.
    ("ALTER TABLE log ADD COLUMN summary BLOB",),
]


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def tables_of(format: int) -> dict[str, list[str]]:
    """Each with its columns."""
    with closing(sqlite3.connect(":memory:")) as blank:
        migrate(blank, to=format)
        names = blank.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {name: [row[1] for row in blank.execute(f"PRAGMA table_info({name})")] for (name,) in names}


def migrate(connection: sqlite3.Connection, to: int | None = None) -> None:
    """Bring the tables to a format, by default the latest, inside the caller's transaction."""
    to = to or len(MIGRATIONS)
    for migration in MIGRATIONS[format_of(connection) : to]:
        for statement in migration:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {to}")
