"""Names the model of each file that holds only one, where its header does not."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from stackledger.errors import InvalidInputError
from stackledger.readers.combine import first_shared_row
from stackledger.readers.options import ReadOptions
from stackledger.readers.pharmacometrics import TOOLS
from stackledger.readers.rows import shared_id_fields
from stackledger.readers.table import Table
from stackledger.readers.wording import listed

_FOLD_NUMBER = re.compile(r"(fold|split|part|chunk|batch)[-_ ]?\d", re.IGNORECASE)


def name_models(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    scored = [at for at, table in enumerate(tables) if table.models]
    if options.model_names:
        if len(options.model_names) != len(scored) or any(len(t.models) > 1 for t in tables):
            raise InvalidInputError(
                f"`model_names` has {len(options.model_names)} names for {len(scored)} files of "
                "scores. It needs one name per file, in order, and one model in each file.",
                option="model_names",
            )
        names = dict(zip(scored, options.model_names, strict=True))
    else:
        by_header: dict[str, list[int]] = {}
        for at in scored:
            if len(tables[at].models) == 1 and tables[at].report.layout == "wide":
                by_header.setdefault(tables[at].models[0], []).append(at)
        names = {}
        for group in by_header.values():
            alone = len(group) == len(scored)
            found = _default_names([tables[at] for at in group], alone, options)
            names.update(zip(group, found, strict=True))
        _require_distinct_stems(tables, names, list(by_header.values()))
    return [_named(table, names[at]) if at in names else table for at, table in enumerate(tables)]


def _named(table: Table, name: str) -> Table:
    old = f"pareto_k.{table.models[0]}"
    k = {old: None} | {f"pareto_k.{name}": table.columns.get(old)}
    return replace(table, models=(name,)).with_columns(k)


def _default_names(tables: list[Table], alone: bool, options: ReadOptions) -> list[str]:
    """For files whose one column has the same header: folds of a model, or a model each."""
    header, stems = tables[0].models[0], [stem_of(table) for table in tables]
    file_format = tables[0].report.files[0].format
    anonymous = file_format in (*TOOLS, "loo") or (file_format == "npy" and not options.models)
    if len(tables) == 1:
        return stems if anonymous else [header]
    if options.combine == "append":
        unnumbered = stems[0].rstrip("0123456789-_. ")
        return [unnumbered if anonymous and unnumbered else header] * len(tables)
    has_ids = bool(shared_id_fields(tables))
    disjoint = has_ids and first_shared_row(tables) is None
    if disjoint and not alone and not anonymous:
        return [header] * len(tables)
    files = listed([table.report.files[0].name for table in tables])
    if options.combine is None and (
        disjoint or not has_ids or any(map(_FOLD_NUMBER.search, stems))
    ):
        raise InvalidInputError(
            f"The files {files} may be folds of one model, or a model each"
            f"{', though no id is in two of them' if disjoint else ''}. Set `combine` to append "
            "or join, or give each file its model's name in `model_names`.",
            option="combine",
        )
    if len(set(stems)) < len(stems):
        raise _same_names(files)
    return stems


def _require_distinct_stems(
    tables: Sequence[Table], names: dict[int, str], groups: list[list[int]]
) -> None:
    """Files with different headers are different models, even if their names are equal."""
    taken: set[str] = set()
    for group in groups:
        own = {names[at] for at in group}
        if own & taken:
            raise _same_names(listed([table.report.files[0].name for table in tables]))
        taken |= own


def _same_names(files: str) -> InvalidInputError:
    return InvalidInputError(
        f"Two of the files {files} would give their models the same name. Give each file its "
        "model's name in `model_names`.",
        option="model_names",
    )


def stem_of(table: Table) -> str:
    # Browsers on Windows may send a whole path, and this class knows both kinds of slash.
    return PureWindowsPath(table.report.files[0].name).stem.strip() or table.models[0]
