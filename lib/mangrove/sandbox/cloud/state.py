"""The emulator's SQLite file."""

import sqlite3
from pathlib import Path

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS signing_key (pem BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS secrets (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS secret_versions (
    secret TEXT, number INTEGER, data BLOB NOT NULL, PRIMARY KEY (secret, number));
CREATE TABLE IF NOT EXISTS kms_keys (name TEXT PRIMARY KEY, algorithm TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS kms_versions (
    name TEXT PRIMARY KEY, key TEXT NOT NULL, der BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS queues (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS task_names (name TEXT PRIMARY KEY, used_at INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS tasks (
    name TEXT PRIMARY KEY, due_at INTEGER NOT NULL,
    failures INTEGER NOT NULL, target TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS tasks_by_due_at ON tasks (due_at);
CREATE TABLE IF NOT EXISTS schedules (
    name TEXT PRIMARY KEY, due_at INTEGER NOT NULL, rhythm TEXT NOT NULL, target TEXT NOT NULL);
"""


def open_state(path: Path | None) -> sqlite3.Connection:
    """A commit survives a killed process without waiting for the disk, so calls need no thread."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        # SQLite gives its side files the mode of this one.
        path.touch(0o600)
        path.chmod(0o600)
    state = sqlite3.connect(path or ":memory:")
    state.executescript(_SCHEMA)
    return state
