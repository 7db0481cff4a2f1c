"""Gives each column of a file its role, from the options first and then from its name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadOptions
from stackledger.readers.wording import listed, quoted
from stackledger.schemas.column_names import (
    MODEL_COLUMN_NAMES,
    PART_COLUMN_NAMES,
    folded,
    is_unnamed,
)
from stackledger.schemas.columns import FILE_OPTIONS, ID_COLUMNS, PART_MARK
from stackledger.schemas.common import id_column_of
from stackledger.stacking.cell_types import CELL_TYPES


@dataclass
class Roles:
    """Column positions. `guessed` columns got their role from their first rows alone."""

    named: dict[str, int | None] = field(default_factory=lambda: dict.fromkeys(FILE_OPTIONS))
    """By the roles of `schemas.columns`."""
    observation_parts: list[int] = field(default_factory=list)
    """Where several columns make up the id. They are attributes too."""
    model_labels: int | None = None
    part_labels: int | None = None
    scores: list[int] = field(default_factory=list)
    attributes: list[int] = field(default_factory=list)
    offsets: dict[str, int] = field(default_factory=dict)
    ignored: list[int] = field(default_factory=list)
    guessed: set[int] = field(default_factory=set)


def find_columns(header: Sequence[str], name: str) -> list[int]:
    """The columns of exactly this name, or else of this name in another letter case."""
    exact = [column for column, found in enumerate(header) if found == name]
    return exact or [column for column, found in enumerate(header) if folded(found) == folded(name)]


def split_offset(item: str, header: Sequence[str]) -> tuple[str, str] | None:
    """MODEL and COLUMN, either of which may hold an equals sign, if the header has the column."""
    splits = [(item[:at], item[at + 1 :]) for at, mark in enumerate(item) if mark == "="]
    return next((split for split in splits if find_columns(header, split[1])), None)


def assign_roles(grid: Grid, options: ReadOptions) -> Roles:
    columns, needs_y = _FreeColumns(grid), CELL_TYPES[options.scale].needs_outcomes
    roles = Roles(
        ignored=[column for name in options.ignore for column in columns.take_all(name, "ignore")],
        named={
            role: None if role == "observations" else columns.take(getattr(options, option), option)
            for role, option in FILE_OPTIONS.items()
        },
        model_labels=columns.take(options.model_column, "model_column"),
        part_labels=columns.take(options.part_column, "part_column"),
        attributes=columns.take_each(options.attributes, "attributes"),
    )
    _assign_observation(roles, columns, options.observation_column)
    columns.refuse_repeats(roles.ignored)
    for item in options.offsets:
        if split := split_offset(item, grid.header):
            roles.offsets[split[0]] = columns.take_all(split[1], "offsets")[0]
    if options.value_column is not None:
        roles.scores = columns.take_each([options.value_column], "value_column")
    elif grid.headerless:
        if needs_y and roles.named["y"] is None:
            roles.named["y"] = columns.take_if_free("y")
        _assign_ids(roles, columns, options)
        roles.scores = columns.take_each([grid.header[c] for c in columns.free()], "models")
    elif options.layout != "long" and options.model_column is None:
        roles.scores = columns.take_each(options.models, "models")
    declared = bool(roles.scores)
    _assign_ids(roles, columns, options)
    if roles.named["y"] is None and (needs_y or any(grid.numeric[c] for c in columns.free("y"))):
        roles.named["y"] = columns.take_if_free("y")
        if roles.named["y"] is not None and not (needs_y or declared):
            roles.guessed.add(roles.named["y"])
    if options.has_parts:
        _assign_part_labels(roles, columns, options)
    _assign_model_labels(roles, columns, options)
    models_are_columns = bool(options.models) and roles.model_labels is None
    for column in columns.free():
        if (declared or models_are_columns) and (grid.numeric[column] or not grid.header[column]):
            roles.ignored.append(column)
            continue
        is_part = options.has_parts and PART_MARK in grid.header[column]
        (roles.scores if grid.numeric[column] or is_part else roles.attributes).append(column)
        if not (declared or models_are_columns):
            roles.guessed.add(column)
    if roles.part_labels is not None and roles.model_labels is None:
        raise InvalidInputError("`part_column` is for the long form. Name the `model_column` too.")
    is_by_part = options.has_parts and roles.part_labels is None and roles.scores
    if roles.model_labels is not None and len(roles.scores) != 1 and not is_by_part:
        raise InvalidInputError(
            f"{grid.file.name} is read in long form, which needs one column of values, and has "
            f"{len(roles.scores)}. Name it in `value_column`."
        )
    return roles


class _FreeColumns:
    """Hands each column out once."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._taken_by: dict[int, str] = {}
        self._positions = {name: column for column, name in enumerate(grid.header)}

    def free(self, name: str | None = None) -> list[int]:
        return [
            column
            for column, found in enumerate(self.grid.header)
            if column not in self._taken_by and (name is None or folded(found) == name)
        ]

    def take_all(self, name: str, option: str) -> list[int]:
        return [self.claim(column, option) for column in find_columns(self.grid.header, name)]

    def take(self, name: str | None, option: str) -> int | None:
        if name is None:
            return None
        if name and name in self._positions:
            return self.claim(self._positions[name], option)
        return self._only(self.take_all(name, option))

    def take_each(self, names: Sequence[str], option: str) -> list[int]:
        return [column for name in names if (column := self.take(name, option)) is not None]

    def take_if_free(self, name: str) -> int | None:
        return self._only([self.claim(column, name) for column in self.free(name)])

    def claim(self, column: int, option: str) -> int:
        earlier = self._taken_by.get(column)
        if earlier is not None and not earlier == option == "offsets":
            raise InvalidInputError(
                f"Column {quoted(self.grid.header[column])} of {self.grid.file.name} is named in "
                f"`{earlier}` and again in `{option}`. A column has one role."
            )
        self._taken_by[column] = option
        return column

    def refuse_repeats(self, ignored: Sequence[int]) -> None:
        header = self.grid.header
        counts = Counter(name for c, name in enumerate(header) if name and c not in ignored)
        for name, count in counts.items():
            if count > 1:
                self._only(find_columns(header, name))

    def _only(self, columns: list[int]) -> int | None:
        if len(columns) > 1:
            name = self.grid.header[columns[0]]
            raise InvalidInputError(
                f"Columns {columns[0] + 1} and {columns[1] + 1} of {self.grid.file.name} have the "
                f"duplicate name {quoted(name)}. Give each column its own name.",
                file=self.grid.file.name,
                column=name,
            )
        return columns[0] if columns else None


def _assign_observation(roles: Roles, columns: _FreeColumns, names: Sequence[str]) -> None:
    if len(names) == 1:
        roles.named["observations"] = columns.take(names[0], "observation_column")
        return
    # A part of an id may have another role as well: the place is the subject, the date the origin.
    shareable = {*(roles.named[role] for role in ID_COLUMNS), *roles.attributes}
    parts = [column for name in names for column in find_columns(columns.grid.header, name)]
    if parts and len(parts) < len(names):
        raise InvalidInputError(
            f"{columns.grid.file.name} has only some of the columns that make up an id: "
            f"{listed(names)}. Every file needs them all."
        )
    for column in parts:
        if column not in shareable:
            roles.attributes.append(columns.claim(column, "observation_column"))
    roles.observation_parts = parts


def _assign_ids(roles: Roles, columns: _FreeColumns, options: ReadOptions) -> None:
    if roles.named["subjects"] is None:
        is_nonmem = columns.grid.file.format == "nonmem_table"
        roles.named["subjects"] = columns.take_if_free("id" if is_nonmem else "subject")
    if roles.named["observations"] is None and not roles.observation_parts:
        roles.named["observations"] = columns.take_if_free("observation")
    header = columns.grid.header
    row_names = [
        column
        for column in columns.free()
        if is_unnamed(header[column])
        and column not in columns.grid.blank
        and (header[column] or not any(header[:column]))
    ]
    plain = columns.take_if_free("id")
    is_composite = options.unit == "observation" and roles.observation_parts
    if roles.named[id_column_of(options.unit)] is None and not is_composite:
        if plain is None and row_names:
            plain = columns.claim(row_names.pop(), "id")
        roles.named[id_column_of(options.unit)] = plain
    elif plain is not None and roles.named["subjects"] is None:
        raise InvalidInputError(
            f"{columns.grid.file.name} has observation ids and also the column "
            f"{quoted(header[plain])}. Name that in `subject_column` if it holds subjects, "
            "or else in `ignore`."
        )
    elif plain is not None:
        roles.attributes.append(plain)
    roles.ignored += [columns.claim(column, "ignore") for column in row_names]


def _assign_part_labels(roles: Roles, columns: _FreeColumns, options: ReadOptions) -> None:
    """Beside the parts of cells, a column that is called `model` can only name the models."""
    if roles.model_labels is None and options.layout != "wide":
        called = (column for name in ("model", "model_id") for column in columns.free(name))
        named = [column for column in called if not columns.grid.numeric[column]]
        roles.model_labels = columns.claim(named[0], "model_column") if named else None
    if roles.model_labels is not None and roles.part_labels is None:
        called = (
            column for name in PART_COLUMN_NAMES[options.scale] for column in columns.free(name)
        )
        roles.part_labels = next((columns.claim(column, "part_column") for column in called), None)


def _assign_model_labels(roles: Roles, columns: _FreeColumns, options: ReadOptions) -> None:
    """Finds the column that names the models, where the file is in long form."""
    if roles.model_labels is not None or options.layout == "wide":
        return
    grid = columns.grid
    found = [column for name in MODEL_COLUMN_NAMES for column in columns.free(name)]
    if options.layout != "long":
        values = roles.scores or [c for c in columns.free() if grid.numeric[c] and c not in found]
        if not found or len(values) != 1 or (roles.scores and options.value_column is None):
            return
        # Any table may have a column called "name"; tidyr and pandas pair it with "value".
        paired = folded(grid.header[values[0]]) == "value"
        named_model = folded(grid.header[found[0]]).startswith("model")
        if not paired and (not named_model or grid.numeric[found[0]]):
            return
    if not found:
        raise InvalidInputError(
            f"`layout` is long, and {grid.file.name} has no column called 'model'. Name one of "
            f"{listed(grid.header)} in `model_column`."
        )
    roles.model_labels = columns.claim(found[0], "model_column")
