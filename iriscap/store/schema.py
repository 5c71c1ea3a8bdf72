"""The stored format. Format N is what the first N migrations make; a released migration never changes."""

import sqlite3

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
]


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the format up to date, inside the caller's transaction."""
    for migration in MIGRATIONS[format_of(connection) :]:
        for statement in migration:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
