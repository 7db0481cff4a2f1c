"""The summary of each kind of result."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from stackledger.client.display import series_summaries
from stackledger.client.display.analysis_tables import result_table
from stackledger.client.display.summary import ShownTable, Summary, cell_text
from stackledger.schemas.analyses import Analysis
from stackledger.schemas.columns import FILE_OPTIONS
from stackledger.schemas.comparisons import FitComparison
from stackledger.schemas.evaluations import Challenge, Evaluation
from stackledger.schemas.fits import FitSummary, Reproduction
from stackledger.schemas.ledger import Verification
from stackledger.schemas.matrices import Matrix, MatrixContent
from stackledger.schemas.registry import AliasMove, RegistryEntry, Version
from stackledger.schemas.series import Release, Round, Series, SeriesSettings


@singledispatch
def summarise(result: Any) -> Summary:
    facts = {field.replace("_", " "): value for field, value in result}
    return Summary(type(result).__name__, facts)


summarise.register(SeriesSettings, series_summaries.of_settings)
summarise.register(Series, series_summaries.of_series)
summarise.register(Round, series_summaries.of_round)
summarise.register(Release, series_summaries.of_release)


@summarise.register
def _matrix(matrix: MatrixContent) -> Summary:
    reading = matrix.reading
    facts: dict[str, Any] = {
        "role": matrix.role,
        "unit": matrix.unit,
        "scale": matrix.scale,
        "rows": matrix.n_rows,
        "models": matrix.models,
        "classes": matrix.classes,
        "levels": matrix.levels,
        "missing forecasts": matrix.missing and "allowed",
        "reduced from draws by": matrix.reduce,
        "ids": matrix.ids or "none: units can be recognised only by their values and order",
        "ids are row numbers": matrix.row_numbers or None,
        "latest time": matrix.latest_time,
        "cohort": matrix.cohort,
        "scheme": matrix.scheme,
        "attributes": matrix.attributes,
        "offsets": matrix.offsets,
        **{role.replace("_", " "): reading.get(role) for role in FILE_OPTIONS.values()},
        "ignored": reading.get("ignored"),
        "long form": reading.get("layout") == "long" or None,
        "combined by": reading.get("combine"),
    }
    notes = [*map(_how_it_was_read, reading.get("files", [])), *reading.get("notes", [])]
    if not isinstance(matrix, Matrix):
        return Summary("Dry run: nothing was stored", facts, notes=notes)
    facts |= {
        "state": matrix.state,
        "challenges": matrix.challenges and matrix.challenges.model_dump(),
        "distinct from": matrix.distinct_from,
        "superseded by": matrix.superseded_by,
        "withdrawn": matrix.withdrawn or None,
        "erased": matrix.erased or None,
    }
    notes += [
        f"It shares {other.n_units:,} units with the {other.role} matrix {other.matrix_id}, by "
        f"{' and '.join(other.by).replace('_', ' ')}."
        if other.by != ["undecided"]
        else f"{other.n_units:,} rows are equal to rows of the {other.role} matrix "
        f"{other.matrix_id}. Without ids it is undecided whether they are the same units."
        for other in matrix.overlaps
    ]
    return Summary(f"Matrix {matrix.id}", {"name": matrix.name, **facts}, notes=notes)


def _how_it_was_read(file: Mapping[str, Any]) -> str:
    found = [
        f"{detail.replace('_', ' ')} {file[detail]!r}"
        for detail in ("encoding", "delimiter", "decimal", "sheet", "table", "header_line")
        if file.get(detail) is not None
    ]
    if skipped := file.get("n_skipped_lines"):
        found.append(f"{skipped:,} skipped lines {file['skipped_lines']}")
    return f"{file['name']} was read as {', '.join([file['format'], *found])}."


@summarise.register
def _fit(fit: FitSummary) -> Summary:
    options = {name: v for name, v in fit.provenance.options.items() if not isinstance(v, dict)}
    facts = {
        "name": fit.name,
        "matrix": fit.matrix_id
        or (None if fit.series else "none: the caller declared the weights"),
        "series": fit.series and f"{fit.series.name}, round {fit.series.origin}",
        "options": options,
        "rows": fit.n_rows,
        "intercept": fit.intercept,
        "shrinkage": fit.shrinkage,
        "in-sample objective": fit.objective,
        "optimality gap": fit.certificate and fit.certificate.gap,
        "optimum": "local" if fit.certificate and fit.certificate.scope == "local" else None,
        "spent": fit.spend and fit.spend.test_sets,
    }
    tables, notes = _weights(fit), _what_weights_leave_out(fit)
    if found := (getattr(fit, "diagnostics", None) or {}).get("importance"):
        ranked = sorted(found["models"].items(), key=lambda item: -item[1])
        tables.append(ShownTable(["model", "mean |contribution|"], list(map(list, ranked))))
    if fit.selection:
        columns = ("combiner", "mean_score", "standard_error", "share")
        rows = [[line.get(column) for column in columns] for line in fit.selection["combiners"]]
        tables.append(ShownTable(["combiner", "held-out mean", "standard error", "share"], rows))
    return Summary(f"Fit {fit.id}", facts, tables, [*notes, *(w.message for w in fit.warnings)])


def _what_weights_leave_out(holder: FitSummary | Version) -> list[str]:
    if holder.weight_curves:
        names = ", ".join(holder.weight_curves)
        return [f"These are the pooled weights. The fit's vary with {names}: see `weight_curves`."]
    return [holder.why_no_weights] if holder.why_no_weights else []


def _weights(holder: FitSummary | Version) -> list[ShownTable]:
    groups = holder.group_weights or {}
    rows = [
        [model, weight, *(group.get(model) for group in groups.values())]
        for model, weight in sorted(holder.weights.items(), key=lambda item: -abs(item[1]))
    ]
    if holder.group_intercepts:
        rows.append(["(intercept)", holder.intercept, *map(holder.group_intercepts.get, groups)])
    return [ShownTable(["model", "weight", *groups], rows)] if rows else []


@summarise.register
def _evaluation(evaluation: Evaluation) -> Summary:
    facts = {
        "name": evaluation.name,
        "fit": evaluation.fit_id,
        "test set": evaluation.matrix_ids,
        "status": evaluation.status.replace("_", " "),
        "score": f"{cell_text(evaluation.score)} ({evaluation.better} is better)",
        "mean score": evaluation.mean_score,
        "metrics": evaluation.metrics,
        "rows": evaluation.n_rows,
        "left out": evaluation.n_excluded or None,
        "look": f"{evaluation.look} of {evaluation.look + evaluation.looks_since} on these units",
        "overlap checks": list(evaluation.checks),
    }
    labels = {
        "equal": "(equal weights)",
        "best": f"(best: {evaluation.best_model})",
        "median": "(median)",
        "pooled": "(pooled weights)",
    }
    rows = [
        [labels.get(c.kind, c.against), c.difference, c.standard_error, tuple(c.interval or ())]
        for c in evaluation.comparisons
    ]
    table = ShownTable(["stack minus", "difference", "standard error", "95% interval"], rows)
    notes = [evaluation.verdict, *(warning.message for warning in evaluation.warnings)]
    by_metric = [
        [
            f"{labels.get(c.kind, c.against)}: {name}",
            d.difference,
            d.standard_error,
            tuple(d.interval or ()),
        ]
        for c in evaluation.comparisons
        if c.kind != "model"
        for name, d in (c.metrics or {}).items()
    ]
    bins = [
        [(b.low, b.high), b.n_rows, b.forecast, b.observed] for b in evaluation.reliability or ()
    ]
    coverage = [
        [f"{c.level:.0%}", c.coverage, tuple(c.interval or ()), c.width]
        for c in (evaluation.calibration.coverage if evaluation.calibration else ())
    ]
    tables = [
        table,
        ShownTable(
            ["stack minus, per row", "difference", "standard error", "95% interval"], by_metric
        ),
        ShownTable(["probability", "rows", "forecast", "observed"], bins),
        ShownTable(["interval", "covers", "95% interval", "mean width"], coverage),
    ]
    return Summary(f"Evaluation {evaluation.id}", facts, [t for t in tables if t.rows], notes)


@summarise.register
def _challenge(challenge: Challenge) -> Summary:
    facts = {
        "name": challenge.name,
        "fit": challenge.fit_id,
        "against": challenge.against_fit_id,
        "test set": challenge.matrix_id,
        "won": challenge.won,
        "left out": challenge.n_excluded or None,
        "answers left": challenge.budget_left,
        "wins left": challenge.wins_left,
        "overlap checks": list(challenge.checks),
    }
    return Summary(
        f"Challenge {challenge.id}", facts, notes=[w.message for w in challenge.warnings]
    )


@summarise.register
def _analysis(analysis: Analysis) -> Summary:
    title = f"Analysis {analysis.id}"
    facts = {"fit": analysis.fit_id, "options": analysis.options, "status": analysis.status}
    if analysis.result is None:
        notes = [analysis.error.detail] if analysis.error else []
        return Summary(title, facts | {"progress": f"{analysis.progress:.0%}"}, notes=notes)
    table = result_table(analysis.kind, analysis.result)
    return Summary(title, facts, [table], [analysis.result["summary"]])


@summarise.register
def _comparison(comparison: FitComparison) -> Summary:
    changes = {**comparison.options, **comparison.data}
    tables = [
        ShownTable(
            ["model", "first", "second", "second minus first"],
            [[m, w.first, w.second, w.difference] for m, w in comparison.weights.items()],
        ),
        ShownTable(
            ["level", "model", "first", "second", "second minus first"],
            [
                [level, m, w.first, w.second, w.difference]
                for level, changed in comparison.group_weights.items()
                for m, w in changed.items()
            ],
        ),
        ShownTable(
            ["differs", "first", "second"], [[k, c.first, c.second] for k, c in changes.items()]
        ),
    ]
    facts = {
        "same data": comparison.same_data,
        "largest weight difference": comparison.max_weight_difference,
        "intercept, second minus first": comparison.intercept_difference,
        "objective, second minus first": comparison.objective_difference,
    }
    title = f"Fit {comparison.first.id} beside {comparison.second.id}"
    return Summary(title, facts, [table for table in tables if table.rows])


@summarise.register
def _reproduction(result: Reproduction) -> Summary:
    facts = {
        "largest weight difference": result.max_weight_difference,
        "objective difference": result.objective_difference,
        "versions": result.versions,
    }
    outcome = "was reproduced" if result.reproduced else "was NOT reproduced"
    return Summary(f"Fit {result.fit_id} {outcome}", facts)


@summarise.register
def _version(version: Version) -> Summary:
    facts = {
        "fit": version.fit_id,
        "method": version.method,
        "aliases": version.aliases,
        "description": version.description,
        "intercept": version.intercept,
    }
    notes = [version.standing.summary, *(finding.message for finding in version.warnings)]
    title = f"{version.name}, version {version.version}"
    return Summary(title, facts, _weights(version), [*_what_weights_leave_out(version), *notes])


@summarise.register
def _entry(entry: RegistryEntry) -> Summary:
    facts = {
        "description": entry.description,
        "latest version": entry.latest_version,
        "aliases": entry.aliases,
        "archived": entry.archived,
    }
    return Summary(entry.name, facts)


@summarise.register
def _move(move: AliasMove) -> Summary:
    place = "is removed" if move.version is None else f"is at version {move.version}"
    facts = {"previous version": move.previous_version, "reason": move.reason}
    return Summary(f"Alias {move.alias} {place}", facts)


@summarise.register
def _verification(result: Verification) -> Summary:
    faults = ShownTable(
        ["entry", "concerns", "fault"], [[f.seq, f.concerns, f.message] for f in result.faults]
    )
    return Summary(
        f"The ledger of {result.project} {'verifies' if result.valid else 'does NOT verify'}",
        {"entries": result.n_entries, "head": result.head.hash},
        [faults] if result.faults else [],
    )
