"""Files of which not every one has every row, where forecasts may be missing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.rows import describe_row, positions_in, row_keys, shared_id_fields
from stackledger.readers.table import Table


def fill_gaps(tables: Sequence[Table]) -> list[Table]:
    """Each gets the rows that only others have, with missing cells and the others' columns."""
    fields = shared_id_fields(tables)
    keys = [row_keys(table, fields) for table in tables] if fields else []
    if not keys or any(own.is_duplicated().any() for own in keys):
        return list(tables)  # Joining them says why not.
    everyone = pl.concat(own for table, own in zip(tables, keys, strict=True) if table.models)
    everyone = everyone.unique(maintain_order=True)
    found = [positions_in(own, everyone).fill_null(-1).to_numpy() for own in keys]

    def column(role: str, first: int) -> Any:
        """From the first table that has the row."""
        holders = [first, *(at for at, table in enumerate(tables) if role in table.columns)]
        parts, source, start = [], np.full(len(everyone), -1), 0
        for at in holders:
            source = np.where((source < 0) & (found[at] >= 0), start + found[at], source)
            parts.append(tables[at].columns[role])
            start += tables[at].n_rows
        if (source < 0).any() and not role.startswith("offsets."):
            row = int(source.argmin())
            at = next(at for at, rows in enumerate(found) if rows[row] >= 0)
            absent = describe_row(tables[at], fields, int(found[at][row]))
            raise InvalidInputError(f"No file gives `{role}` for the {absent}.")
        return (pl.concat if isinstance(parts[0], pl.Series) else np.concatenate)(parts)[source]

    def locate(row: int) -> str:
        return next(
            t.locate(int(r[row])) for t, r in zip(tables, found, strict=True) if r[row] >= 0
        )

    return [
        replace(
            table,
            values=np.where(rows < 0, np.nan, table.values.T[:, rows]).T,
            columns={role: column(role, at) for role in table.columns},
            locate=locate,
        )
        for at, (table, rows) in enumerate(zip(tables, found, strict=True))
    ]
