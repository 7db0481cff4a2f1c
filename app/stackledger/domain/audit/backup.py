"""Backups that are consistent while the service runs, and restore into either database.

A backup is a folder: `tables/<name>.jsonl.gz`, `blobs/`, and `manifest.json`, which comes last.
"""

import base64
import gzip
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import Connection, LargeBinary, MetaData, Table, delete, insert, select

import stackledger
from stackledger.domain.matrices.stored_matrix import StoredMatrix, read_matrix_row
from stackledger.domain.rounds.records import blobs_of, rows_with_blobs
from stackledger.errors import DamagedBlobError, InvalidInputError
from stackledger.storage import Store, schema
from stackledger.storage.blobs import Blob, Blobs
from stackledger.storage.database import stream
from stackledger.storage.migration import current_revision, require_known, upgrade

_BATCH = 2000


class Manifest(BaseModel):
    release: str
    revision: str
    rows: dict[str, int]
    blobs: list[tuple[str, str]]
    """Project and digest."""


class _ErasedMeanwhileError(Exception):
    pass


def back_up(store: Store, folder: Path) -> Manifest:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInputError(f"{folder} is not empty. Back up into a new folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        try:
            return _write_backup(store, folder)
        except BaseException as error:
            for part in folder.iterdir():
                shutil.rmtree(part, ignore_errors=True)
            # A backup must not bring back what was erased, so it starts over.
            if not isinstance(error, _ErasedMeanwhileError):
                raise


def _write_backup(store: Store, folder: Path) -> Manifest:
    (folder / "tables").mkdir()
    with store.database.snapshot() as connection:
        rows = {
            table.name: _write_table(connection, table, folder)
            for table in schema.metadata.sorted_tables
            if table is not schema.workers
        }
        matrices = [StoredMatrix(row) for row in connection.execute(select(schema.matrices))]
        of_series = {
            (row.project, blob) for row in rows_with_blobs(connection) for blob in blobs_of(row)
        }
        revision = current_revision(connection) or ""
    copies = Blobs.in_folder(folder / "blobs")
    holders = {(matrix.project, blob): matrix for matrix in matrices for blob in matrix.blobs}
    for (project, blob), matrix in holders.items():
        try:
            _copy_blob(store.blobs, copies, project, blob)
        except DamagedBlobError:
            with store.database.read() as connection:
                if blob not in read_matrix_row(connection, matrix.id).blobs:
                    raise _ErasedMeanwhileError from None
            raise
    for project, blob in of_series:
        _copy_blob(store.blobs, copies, project, blob)
    blobs = [*holders, *sorted(of_series)]
    manifest = Manifest(release=stackledger.__version__, revision=revision, rows=rows, blobs=blobs)
    (folder / "manifest.json").write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return manifest


def restore(store: Store, folder: Path) -> Manifest:
    """Into a store that has never been used. Blobs come first, then all rows in one transaction."""
    try:
        manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
    except (OSError, ValueError):
        raise InvalidInputError(
            f"{folder} has no readable manifest.json: it is not a finished backup."
        ) from None
    require_known(manifest.revision)
    with store.database.write() as connection:
        upgrade(connection, manifest.revision)
        # The tables as they were at the backup's revision, which may be older than ours.
        tables = MetaData()
        tables.reflect(connection, only=list(manifest.rows))
        is_used = any(
            connection.execute(select(tables.tables[name]).limit(1)).first()
            for name in ("ledger", "tokens")
        )
        if is_used or current_revision(connection) != manifest.revision:
            raise InvalidInputError("The target database is in use. Restore into an empty one.")
        copies = Blobs.in_folder(folder / "blobs")
        for project, blob in manifest.blobs:
            _copy_blob(copies, store.blobs, project, blob)
        connection.execute(delete(tables.tables["projects"]))
        for table in tables.sorted_tables:
            _load_table(connection, table, folder, manifest.rows[table.name])
        upgrade(connection, "head")
    return manifest


def _copy_blob(source: Blobs, target: Blobs, project: str, digest: str) -> None:
    target.put(project, Blob([source.get(project, digest)], digest))


def _table_file(folder: Path, table: Table) -> Path:
    return folder / "tables" / f"{table.name}.jsonl.gz"


def _write_table(connection: Connection, table: Table, folder: Path) -> int:
    n_rows = 0
    with gzip.open(_table_file(folder, table), "wb", compresslevel=1) as file:
        for row in stream(connection, select(table)):
            fields = {str(column): value for column, value in row.items()}
            file.write(orjson.dumps(fields, default=lambda data: base64.b64encode(data).decode()))
            file.write(b"\n")
            n_rows += 1
    return n_rows


def _load_table(connection: Connection, table: Table, folder: Path, expected: int) -> None:
    rows, n_rows = _read_table(table, folder), 0
    while batch := list(islice(rows, _BATCH)):
        connection.execute(insert(table), batch)
        n_rows += len(batch)
    if n_rows != expected:
        raise InvalidInputError(f"The backup has {n_rows} of its {expected} rows of {table.name}.")


def _read_table(table: Table, folder: Path) -> Iterator[dict[str, Any]]:
    binary = [column.name for column in table.c if isinstance(column.type, LargeBinary)]
    path = _table_file(folder, table)
    try:
        with gzip.open(path) as file:
            for row in map(orjson.loads, file):
                yield row | {name: row[name] and base64.b64decode(row[name]) for name in binary}
    except (OSError, EOFError, ValueError) as error:
        raise InvalidInputError(f"{path} is missing or damaged: {error}") from None
