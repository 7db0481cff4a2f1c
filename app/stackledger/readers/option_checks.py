"""Refuses options that contradict each other or would have no effect."""

from collections.abc import Sequence

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadOptions
from stackledger.readers.roles import find_columns, split_offset
from stackledger.readers.table import Table
from stackledger.readers.wording import listed, quoted
from stackledger.schemas.columns import FILE_OPTIONS, PART_MARK

_FORMATS_OF_OPTION = {
    "sheet": ("xlsx",),
    "table": ("nonmem", "nonmem_table"),
    "delimiter": ("csv",),
    "decimal": ("csv", "xlsx"),
    "header_line": ("csv", "xlsx"),
    "footer_rows": ("csv", "xlsx"),
}


def check_options(options: ReadOptions, files: Sequence[str]) -> None:
    for option in ("header_line", "footer_rows"):
        if (getattr(options, option) or 0) < 0:
            raise _refusal(option, "cannot be negative")
    if options.header_line == 0 and not options.models:
        raise _refusal("header_line", "is 0, so `models` must name each column, in order")
    if options.layout == "wide" and options.model_column is not None:
        raise _refusal("model_column", "is for the long form, and `layout` is wide")
    if len(set(options.models)) < len(options.models):
        raise _refusal("models", "holds a duplicate name")
    for option in ("models", "model_names"):
        if not all(name.strip() for name in getattr(options, option)):
            raise _refusal(option, "holds an empty name")
    if options.part_column is not None and not options.has_parts:
        raise _refusal("part_column", "is for a scale with several numbers in a cell")
    if options.record_counts not in (None, *files):
        raise _refusal("record_counts", f"must name an uploaded file: {listed(files)}")
    for item in options.offsets:
        if "=" not in item:
            raise _refusal("offsets", f"takes MODEL=COLUMN, not {quoted(item)}")


def check_against_files(options: ReadOptions, grids: Sequence[Grid]) -> None:
    formats = {grid.file.format for grid in grids}
    for option, needed in _FORMATS_OF_OPTION.items():
        if getattr(options, option) not in (None, ()) and formats.isdisjoint(needed):
            raise _refusal(
                option,
                f"applies only to {' and '.join(needed)} files; leave it out",
            )
    if options.combine is not None and len(grids) == 1:
        raise _refusal("combine", "applies only to several files; leave it out")
    header = list(dict.fromkeys(name for grid in grids for name in grid.header))
    named = []
    for option in (
        *FILE_OPTIONS.values(),
        "model_column",
        "part_column",
        "value_column",
        "ignore",
        "attributes",
    ):
        stated = getattr(options, option)
        named += [(option, name) for name in (stated if isinstance(stated, tuple) else [stated])]
    named += [("offsets", item) for item in options.offsets if not split_offset(item, header)]
    for option, name in named:
        if name is not None and (option == "offsets" or not find_columns(header, name)):
            raise _refusal(
                option, f"names {quoted(name)}, and there is no such column among {listed(header)}"
            )
    offset_models = [split[0] for item in options.offsets if (split := split_offset(item, header))]
    if len(set(offset_models)) < len(offset_models):
        raise _refusal("offsets", "names a model twice; add its offsets up in one column")
    # In long form, `models` names labels rather than columns.
    present = set(header)
    absent = [name for name in options.models if name not in present]
    if absent and any(find_columns(header, name) for name in options.models):
        for name in absent:
            if not find_columns(header, name):
                raise _refusal("models", f"names {quoted(name)}, which is not in {listed(header)}")


def check_against_table(options: ReadOptions, table: Table) -> None:
    files = listed([file.name for file in table.report.files])
    if options.models and options.value_column is not None and table.report.layout == "wide":
        raise _refusal("value_column", "and `models` both choose the columns of scores; give one")
    if options.models and not table.models:
        raise _refusal("models", f"names {listed(options.models)}: no such column is in {files}")
    if not table.models:
        raise InvalidInputError(
            f"There is no column of scores in {files}. If the columns were not told apart, set "
            "`delimiter`; if the numbers are stored as text, name their columns in `models`."
        )
    if table.report.layout == "long":
        for name in options.models:
            if not any(f"{m}{PART_MARK}".startswith(name + PART_MARK) for m in table.models):
                raise _refusal("models", f"names {quoted(name)}, which is not a model in {files}")
    for model in table.offsets:
        if model not in table.models:
            raise _refusal("offsets", f"names {quoted(model)}, which is not one of the models")


def _refusal(option: str, cause: str) -> InvalidInputError:
    return InvalidInputError(f"`{option}` {cause}.", option=option)
