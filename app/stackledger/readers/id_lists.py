"""A text file that only lists ids."""

import csv
import io

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text import decode
from stackledger.readers.options import Source


def read_id_list(source: Source) -> list[str]:
    """One id a line. A header does no harm, since it is just an id that no row has."""
    text, _ = decode(source.name, source.file.read())
    try:
        rows = [row for row in csv.reader(io.StringIO(text, newline=None)) if row]
    except csv.Error:
        rows = []
    # Several columns would make ids that match nothing, and so let every row through.
    is_one_column = all(len(row) == 1 for row in rows) and not all(
        ";" in row[0] or "\t" in row[0] for row in rows
    )
    if not rows or not is_one_column or "\0" in text:
        raise InvalidInputError(
            f"{source.name} must be a text file with one id on each line, and no other column.",
            file=source.name,
        )
    return [row[0] for row in rows]
