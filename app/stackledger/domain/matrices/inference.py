"""Ids and times that an upload holds without declaring them, which the guard must still see."""

from dataclasses import replace
from typing import Any

from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.times import are_dates, spell_times
from stackledger.readers import canonical_ids, counts_rows
from stackledger.schemas.common import IdColumn, id_column_of
from stackledger.schemas.matrices import Declaration

# In fewer rows, the labels of groups may well all differ.
_FEWEST_NAMED_ROWS = 10
_TIME_NAMES: dict[IdColumn, tuple[str, ...]] = {
    "origins": ("origin", "origins", "origin_date", "reference_date", "forecast_date"),
    "targets": ("target", "targets", "target_date", "target_end_date"),
}


def settle_ids(draft: Draft, declaration: Declaration) -> Draft:
    stated_times = {
        name: spell_times(name, times, draft.locate)
        for name, times in draft.content.ids.items()
        if name in _TIME_NAMES
    }
    draft = _with_columns(draft, stated_times)
    if declaration.aggregate:
        return replace(draft, row_numbers=None)
    own = id_column_of(declaration.unit)
    draft = _take_names_as_ids(_drop_repeated_row_numbers(draft, own), own)
    return draft if stated_times else _take_dates_as_times(draft)


def _drop_repeated_row_numbers(draft: Draft, own: IdColumn) -> Draft:
    """They start again wherever tables were concatenated."""
    if not draft.row_numbers:
        return draft
    numbers = draft.content.ids[own]
    draft = replace(draft, inferred=(own,))
    if numbers.is_unique().all() or not counts_rows(numbers):
        return draft
    note = "The unnamed column only counts the rows, so it is not taken as ids."
    return replace(_infer(draft, own, None, note), row_numbers=None)


def _take_names_as_ids(draft: Draft, own: IdColumn) -> Draft:
    """Such as a named index, once pandas has written it to a file."""
    content = draft.content
    if content.n_rows < _FEWEST_NAMED_ROWS or set(content.ids) - set(draft.inferred):
        return draft
    for name in draft.undeclared_attributes:
        labels = content.attributes[name]
        could_be_ids = _time_column(name) is None and (labels != "").all()
        if could_be_ids and canonical_ids(labels).is_unique().all():
            note = f"Column {name!r} has another label in every row, so it is taken as ids."
            return replace(_infer(draft, own, labels, note), row_numbers=None)
    return draft


def _take_dates_as_times(draft: Draft) -> Draft:
    for name, labels in draft.content.attributes.items():
        column = _time_column(name)
        if column and column not in draft.inferred and are_dates(labels):
            note = f"Column {name!r} is taken as the {column} of the forecasts."
            draft = _infer(draft, column, canonical_ids(labels), note)
    return draft


def _time_column(name: str) -> IdColumn | None:
    folded = name.casefold().replace(" ", "_")
    return next((column for column, names in _TIME_NAMES.items() if folded in names), None)


def _infer(draft: Draft, column: IdColumn, labels: Any, note: str) -> Draft:
    reading = draft.reading | {"notes": [*draft.reading["notes"], note]}
    draft = replace(draft, inferred=(*draft.inferred, column), reading=reading)
    return _with_columns(draft, {column: labels})


def _with_columns(draft: Draft, columns: dict[Any, Any]) -> Draft:
    return replace(draft, content=replace(draft.content, **columns))
