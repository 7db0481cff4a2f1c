"""Bringing a series up to date with a hub's folder."""

import sys
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from stackledger.cli.series.hub_folder import Hub, HubRound, subject_columns_of
from stackledger.client import Client
from stackledger.errors import InvalidInputError, NotFoundError, RoundClosedError
from stackledger.schemas.series import Outcomes


def update_from_hub(client: Client, name: str, hub: Hub, output: Path, method: str | None) -> None:
    """Outcomes go first, so that a round whose outcomes are in the folder is a replay."""
    try:
        known = client.get_series(name)
    except NotFoundError:
        known = None
    levels = known.levels if known else None
    rounds = ((origin, hub.read_round(origin, levels)) for origin in reversed(hub.files))
    last_origin, last = next(((origin, each) for origin, each in rounds if each), (None, None))
    if last is None:
        of = f" of {hub.target!r}" if hub.target else ""
        raise InvalidInputError(f"{hub.folder} has no quantiles{of} at these horizons.")
    # The description keeps another target's forecasts out of the series.
    description = hub.target and f"The hub's target: {hub.target}"
    if (
        known
        and (known.description or "").startswith("The hub's")
        and known.description != description
    ):
        raise InvalidInputError(f"{known.description}, in series {name!r}. Choose another name.")
    outcomes = hub.read_outcomes(subject_columns_of(last.tasks))
    if not known or method or not levels:
        client.create_series(
            name, "quantiles", levels=last.levels, method=method, description=description
        )
    if outcomes is not None:
        _send_outcomes(client, name, outcomes, min(hub.files))

    closed = {each.origin for each in client.get_series(name).rounds if each.n_scored}
    for origin in hub.files:
        path = output / f"{origin}-{output.name}.csv"
        if origin in closed and path.exists():
            continue
        if found := last if origin == last_origin else hub.read_round(origin, last.levels):
            try:
                _issue(client, name, origin, found, path)
            except RoundClosedError:
                message = f"{origin}: its files changed after outcomes came, so it stays as it was."
                warnings.warn(f"{message} {path} is not written.", stacklevel=1)


def _issue(client: Client, name: str, origin: str, found: HubRound, path: Path) -> None:
    targets, subjects = found.ids["targets"], found.ids.get("subjects")
    issued = client.add_round(
        name, origin, found.values, models=found.models, targets=targets, subjects=subjects
    )
    text = found.as_submission(issued.values).write_csv(null_value="NA").encode()
    try:
        if path.exists() and path.read_bytes() == text:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that is there is taken for complete.
        (partial := path.with_suffix(".part")).write_bytes(text)
        partial.replace(path)
    except OSError as error:
        raise InvalidInputError(
            f"{path} cannot be written: {error.strerror}. Choose another `output`."
        ) from None
    _say(f"Round {origin}, {issued.status}, of {len(found.models)} models: {path}")
    for warning in issued.warnings:
        warnings.warn(warning.message, stacklevel=1)


def _send_outcomes(client: Client, name: str, table: pl.DataFrame, start: str) -> None:
    releases = [
        client.add_outcomes(name, as_of, **rows.select("y", *_ids(rows)).to_dict(as_series=False))
        for as_of, rows in _news(table, client.get_outcomes(name), start)
    ]
    if releases:
        n_new, n_revised = sum(r.n_new for r in releases), sum(r.n_revised for r in releases)
        _say(f"{n_new:,} new outcomes, and {n_revised:,} revised.")


def _news(table: pl.DataFrame, known: Outcomes, start: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each `as_of`, with the outcomes that the series lacks."""
    subjects = known.subjects or [""] * len(known.y)
    columns = {"targets": known.targets, "subjects": subjects, "was": known.y, "since": known.as_of}
    schema = dict.fromkeys(columns, pl.String) | {"was": pl.Float64}
    stored = pl.DataFrame(columns, schema=schema).select(*_ids(table), "was", "since")
    table = table.join(stored, on=_ids(table), how="left", maintain_order="left")
    is_new = pl.col("was").is_null()
    if "as_of" in table.columns:
        is_changed = (pl.col("as_of") == pl.col("since")) & (pl.col("y") != pl.col("was"))
        table = table.filter(is_new | is_changed | ~pl.col("as_of").is_in(known.releases))
    else:
        # The file does not say when it knew what. An outcome is taken as known on its own date,
        # and a revision on the file's last date, or else now.
        now = datetime.now(UTC).isoformat()
        last = pl.lit(table["targets"].filter(table["targets"] < now).max(), pl.String)
        revised = pl.when(last > pl.col("since")).then(last).otherwise(pl.lit(now))
        table = table.filter(pl.col("y").ne_missing(pl.col("was")))
        # No round tells apart those from before the first, so they go together.
        dates = pl.col("targets")
        first_known = pl.max_horizontal(dates, dates.filter(dates < start).max())
        table = table.with_columns(as_of=pl.when(is_new).then(first_known).otherwise(revised))
    for (as_of,), rows in table.sort("as_of").group_by("as_of", maintain_order=True):
        yield as_of, rows


def _ids(table: pl.DataFrame) -> list[str]:
    return [name for name in ("targets", "subjects") if name in table.columns]


def _say(text: str) -> None:
    print(text, file=sys.stderr)
