"""The fit of a round: making it, and showing that it still follows from the series."""

from collections.abc import Sequence
from dataclasses import replace

from stackledger.domain.access import Caller
from stackledger.domain.fits.fitting import VERSIONS, provenance_of
from stackledger.domain.fits.reproduction import reproduce_fit
from stackledger.domain.fits.stored_fits import find_fit
from stackledger.domain.ledger.chain import Action, LockedChain
from stackledger.domain.ledger.hashed_rows import new_record, write_record
from stackledger.domain.rounds.records import RoundDocument, StoredRound
from stackledger.domain.rounds.timeline import Timeline, find_timeline
from stackledger.domain.rounds.units import time_key
from stackledger.domain.series.creating import options_of
from stackledger.domain.series.learning import State, learn
from stackledger.domain.series.requests import RoundRequest
from stackledger.schemas.fits import FitSummary, Reproduction
from stackledger.schemas.misspelling import find_misspelling
from stackledger.stacking import CELL_TYPES, Stack
from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners import fields_for_fit
from stackledger.stacking.combiners.median import Median
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.recipes import FIT_OPTIONS
from stackledger.storage import Store
from stackledger.storage.encoding import digest

_TOLERANCE = 1e-6


def combiner_for(timeline: Timeline, models: Sequence[str], weights: Floats) -> RecordedCombiner:
    if timeline.settings.method == "median":
        return Median({}, models=list(models))
    return Stack(dict(zip(models, weights.tolist(), strict=True)))


def record_fit(
    chain: LockedChain,
    timeline: Timeline,
    request: RoundRequest,
    facts: RoundDocument,
    state: State,
    combiner: RecordedCombiner,
) -> FitSummary:
    series = timeline.settings
    if combiner.weights:  # In the caller's order, with a zero for a model that sent nothing.
        weights = {model: combiner.weights.get(model, 0.0) for model in request.models}
        combiner = replace(combiner, weights=weights)
    header = new_record(chain, "fit", request)
    header["name"] = request.name or f"{series.name} {facts.origin}"
    warnings = []
    if facts.number > 1 and not state.n_learnt and series.method not in ("mean", "median"):
        message = (
            f"No earlier round has an outcome whose `as_of` is before {facts.origin}, so the "
            "weights are equal."
        )
        warnings.append({"code": "nothing-learnt", "message": message})
    previous = timeline.last_round(before=time_key(facts.origin))
    if previous and (found := find_misspelling(previous.facts.models, facts.models)):
        message = (
            f"{found[1]!r} starts as a new model, and {found[0]!r} is absent. If they are one, "
            "send the round again under the old name, before its outcomes come."
        )
        warnings.append({"code": "renamed-model", "message": message})
    options = dict.fromkeys(FIT_OPTIONS) | options_of(series)
    place = {"name": series.name, "origin": facts.origin, "status": facts.status}
    fit = FitSummary.model_validate(
        dict.fromkeys(("matrix_id", "outcome", "history", "n_rows", "objective"))
        | dict.fromkeys(("certificate", "best_model", "spend"))
        | header
        | fields_for_fit(combiner)
        | {
            "method": series.method,
            "declared": False,
            "unit": "observation",
            "scale": series.scale,
            "kind": CELL_TYPES[series.scale].kind,
            "classes": series.classes,
            "levels": series.levels,
            "missing": "allow",
            "models": request.models,
            "warnings": warnings,
            "series": place | {"n_learnt": state.n_learnt, "latest_time": state.latest_time},
            "provenance": provenance_of(header, request, options, None),
        }
    )
    write_record(
        chain,
        Action.FIT_RECORDED,
        fit,
        request,
        models=fit.models,
        facets=[("method", fit.method), ("unit", fit.unit)],
        columns={
            "fingerprint": digest([series.id, fit.seq]),
            "matrix_id": None,
            "diagnostics": None,
        },
        details={"name": fit.name, "method": fit.method, "series": series.name},
    )
    return fit


def stored_fit(timeline: Timeline, stored: StoredRound) -> FitSummary:
    reader = Caller("", "reader", timeline.settings.project)
    return find_fit(timeline.connection, reader, stored.row.fit_id)


def reproduce_any_fit(store: Store, caller: Caller, fit_id: str) -> Reproduction:
    """A round's weights are learnt again, from the series as it stood when they were recorded."""
    with store.database.snapshot() as connection:
        fit = find_fit(connection, caller, fit_id)
        if fit.series:
            timeline = find_timeline(store, connection, fit.project, fit.series.name)
            return _reproduce(timeline, fit)
    return reproduce_fit(store, caller, fit_id)


@serial_blas
def _reproduce(timeline: Timeline, fit: FitSummary) -> Reproduction:
    stored = timeline.recorded_round(fit.id)
    models, values = stored.facts.models, stored.load("forecasts")["values"]
    learnt = learn(timeline.before(stored.seq), stored.row.origin, models, values)
    weights = combiner_for(timeline, models, learnt.issued[0]).weights
    gap = max((abs(weights.get(model, 0.0) - w) for model, w in fit.weights.items()), default=0.0)
    return Reproduction(
        fit_id=fit.id,
        reproduced=gap <= _TOLERANCE,
        max_weight_difference=gap,
        objective_difference=None,
        versions=VERSIONS,
    )
