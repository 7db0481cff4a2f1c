"""A forecast hub's folder, in the hubverse's layout: `model-output/MODEL/ROUND-MODEL.csv`."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from stackledger.cli.series.tables import SUFFIXES, column_of, numbers, read_table
from stackledger.errors import InvalidInputError
from stackledger.readers import canonical_ids, without_case
from stackledger.stacking.arrays import Floats
from stackledger.wording import listing

_TARGET_DATE = ("target_end_date", "target_date")
_OUTPUT = ("output_type", "output_type_id", "value")
_NOT_SUBJECTS = {*_TARGET_DATE, *_OUTPUT, "target", "horizon", "model_id"}
_NOT_SUBJECTS |= {"reference_date", "origin_date", "forecast_date"}
_ROUND = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=-)")


@dataclass(frozen=True)
class HubRound:
    tasks: pl.DataFrame
    """The hub's columns for each row, as most teams spell them."""
    ids: dict[str, list[str]]
    models: list[str]
    levels: list[float]
    values: Floats

    def as_submission(self, combined: Sequence[object]) -> pl.DataFrame:
        levels = pl.DataFrame({"output_type": "quantile", "output_type_id": self.levels})
        table = self.tasks.join(levels, how="cross", maintain_order="left_right")
        return table.with_columns(value=np.ravel(np.array(combined)))


@dataclass
class Hub:
    folder: Path
    excluded: list[str]
    target: str | None
    horizons: list[int] | None
    outcomes_file: Path | None

    @cached_property
    def files(self) -> dict[str, dict[str, Path]]:
        """By origin, oldest first, and by model."""
        found: defaultdict[str, dict[str, Path]] = defaultdict(dict)
        for path in sorted(self.folder.glob("model-output/*/*")):
            is_wanted = not any(fnmatchcase(path.parent.name, each) for each in self.excluded)
            if is_wanted and path.suffix in SUFFIXES and (origin := _ROUND.match(path.name)):
                found[origin[0]][path.parent.name] = path
        if not found:
            raise InvalidInputError(
                f"{self.folder} has no files such as model-output/MODEL/2026-01-10-MODEL.csv."
            )
        return dict(sorted(found.items()))

    def read_round(self, origin: str, levels: list[float] | None) -> HubRound | None:
        """With the levels that most teams give, unless they are known. A team's fault costs it its
        own forecasts, and does not stop the ensemble."""
        tables = {}
        for model, path in self.files[origin].items():
            try:
                tables[model] = self._quantiles(path)
            except InvalidInputError as error:
                warnings.warn(f"{error.detail} The file is left out.", stacklevel=1)
        tables = self._of_target(tables)
        if not tables:
            return None
        names = Counter(frozenset(table.columns) for table in tables.values()).most_common(1)[0][0]
        for model in [model for model, table in tables.items() if set(table.columns) != names]:
            warnings.warn(f"{origin}: {model} has other columns, and is left out.", stacklevel=1)
            del tables[model]
        own_levels = (tuple(table["output_type_id"].unique().sort()) for table in tables.values())
        levels = levels or list(Counter(own_levels).most_common(1)[0][0])
        long = pl.concat(tables.values(), how="diagonal")
        owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()])
        return _arrange(origin, long, owners, list(tables), levels)

    def _quantiles(self, path: Path) -> pl.DataFrame:
        table = read_table(path).drop("model_id", strict=False)
        table = table.filter(column_of(table, path, "output_type") == "quantile")
        if "horizon" in table.columns:
            horizons = numbers(table["horizon"], path)
            wanted = (
                horizons.is_in(list(map(float, self.horizons))) if self.horizons else horizons >= 0
            )
            table = table.filter(wanted)
        dates = canonical_ids(column_of(table, path, *_TARGET_DATE).fill_null("NA"))
        levels, values = (numbers(column_of(table, path, name), path) for name in _OUTPUT[1:])
        # Forecasts of a season's peak have no date.
        return table.with_columns(dates, levels.round(6), values).filter(dates != "NA")

    def _of_target(self, tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
        named = {model: table for model, table in tables.items() if "target" in table.columns}
        targets = sorted(
            {name for table in named.values() for name in table["target"].unique()} - {None}
        )
        if self.target is None and len(targets) > 1:
            raise InvalidInputError(
                f"There are quantiles of {listing(targets)}. Name one `target`."
            )
        self.target = self.target or next(iter(targets), None)
        tables |= {
            m: table.filter(pl.col("target").eq_missing(self.target)) for m, table in named.items()
        }
        return {model: table for model, table in tables.items() if len(table)}

    def read_outcomes(self, subject_columns: list[str]) -> pl.DataFrame | None:
        """`targets`, `y`, and `subjects` and `as_of` where it has them."""
        if (path := self.outcomes_file or self._only_outcomes_file()) is None:
            return None
        table = read_table(path)
        if "target" in table.columns and self.target:
            table = table.filter(pl.col("target") == self.target)
        for name in subject_columns:
            column_of(table, path, name)
        dates = {"targets": column_of(table, path, *_TARGET_DATE, "date")}
        dates |= {"as_of": table["as_of"]} if "as_of" in table.columns else {}
        columns = {name: canonical_ids(texts) for name, texts in dates.items()}
        columns |= {"subjects": _subjects(table, subject_columns)} if subject_columns else {}
        y = numbers(column_of(table, path, "observation", "value"), path)
        return pl.DataFrame(columns | {"y": y}).drop_nulls().unique(maintain_order=True)

    def _only_outcomes_file(self) -> Path | None:
        paths = [
            path for path in sorted(self.folder.glob("target-data/*")) if path.suffix in SUFFIXES
        ]
        paths = [path for path in paths if path.stem == "time-series"] or paths
        if len(paths) > 1:
            names = listing([path.name for path in paths])
            raise InvalidInputError(f"target-data has {names}. Give the path of one in `outcomes`.")
        return next(iter(paths), None)


def subject_columns_of(tasks: pl.DataFrame) -> list[str]:
    return sorted(set(tasks.columns) - _NOT_SUBJECTS)


def _subjects(table: pl.DataFrame, names: list[str]) -> pl.Series:
    # A column that nobody fills in, and Namibia, are both NA.
    parts = [without_case(table[name].fill_null("NA")) for name in names]
    return pl.select(pl.concat_str(parts, separator="/")).to_series()


def _arrange(
    origin: str, long: pl.DataFrame, owners: np.ndarray, models: list[str], levels: list[float]
) -> HubRound | None:
    keys = pl.DataFrame({"targets": column_of(long, Path(origin), *_TARGET_DATE)})
    if names := subject_columns_of(long):
        keys = keys.with_columns(subjects=_subjects(long, names))
    rows = keys.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(np.intp) - 1
    parts = long["output_type_id"].replace_strict(levels, range(len(levels)), default=-1).to_numpy()
    cells = (rows[parts >= 0], owners[parts >= 0], parts[parts >= 0])
    values, counts = np.zeros((2, rows.max() + 1, len(models), len(levels)))
    values[cells] = long["value"].to_numpy()[parts >= 0]
    np.add.at(counts, cells, 1)
    is_sound = ((counts == 1) & np.isfinite(values)).all(axis=2)
    is_sound &= (values[..., 1:] >= values[..., :-1]).all(axis=2)
    values[~is_sound] = np.nan
    for model, n_faulty in zip(models, (counts.any(axis=2) & ~is_sound).sum(axis=0), strict=True):
        if n_faulty:
            warnings.warn(
                f"{origin}: {n_faulty:,} forecasts of {model} are left out, since their quantiles "
                "are incomplete, repeated or crossed.",
                stacklevel=1,
            )
    if not (kept := is_sound.any(axis=1)).any():
        return None

    def by_row(table: pl.DataFrame) -> pl.DataFrame:
        usual = pl.all().mode().sort().first()
        grouped = table.group_by(pl.Series("#", rows)).agg(usual)
        return grouped.sort("#").drop("#").filter(kept)

    ids = by_row(keys).to_dict(as_series=False)
    return HubRound(by_row(long.drop(_OUTPUT)), ids, models, levels, values[kept])
