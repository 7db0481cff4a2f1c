"""A fit together with its explanation, at a small part of the solver's cost."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.baselines import baselines, contributions
from stackledger.stacking.diagnostics.findings import findings
from stackledger.stacking.diagnostics.importance import importance
from stackledger.stacking.diagnostics.influence import most_influential
from stackledger.stacking.diagnostics.ranges import near_equivalent
from stackledger.stacking.diagnostics.report import Diagnostics
from stackledger.stacking.diagnostics.resemblance import distances, explain_zeros, near_duplicates
from stackledger.stacking.diagnostics.scale import scale_gap
from stackledger.stacking.diagnostics.surface import Surface
from stackledger.stacking.diagnostics.uniqueness import is_unique, rank
from stackledger.stacking.fitting import Fit, Fitted
from stackledger.stacking.identical import identical_columns
from stackledger.stacking.parallel import serial_blas
from stackledger.stacking.recipes import Recipe, resolve_options


@serial_blas
def fit_and_diagnose(data: Dataset, options: Recipe | BaseModel) -> tuple[Fit, Diagnostics]:
    """The fit, and what it tells its user."""
    fitted = Fitted(data, options)
    data, recipe, pooled = fitted.data, fitted.recipe, fitted.recipe.pooled()
    totals = baselines(fitted)
    ranking = recipe.rule.ranking(data, np.array(list(totals.models.values())))
    copies = identical_columns(data.values, data.row_weights)
    by_unit, per_record = contributions(fitted, ranking[0])
    report = Diagnostics(
        baselines=totals,
        best_model=data.models[ranking[0]],
        ranking=[data.models[column] for column in ranking],
        n_units=data.units.count,
        contributions=by_unit,
        contributions_per_record=per_record,
        missing=data.missing,
        identical=[[data.models[column] for column in columns] for columns in copies],
        scale_gap=scale_gap(data),
        negative_predictions=_negative_predictions(fitted),
        importance=importance(fitted),
    )
    terms = pooled.method.terms if data.present is None else None
    if terms and not data.parts:
        report = _with_optimum(report, fitted if pooled == recipe else Fitted(data, pooled))
    elif terms and recipe.rule.name == "log":  # It is the optimum of the outcomes' log densities.
        scores = resolve_options("scores", data.models, prior=terms.prior)
        report = _with_optimum(report, Fitted(recipe.rule.linearised(data)[0], scores))
    return fitted.fit, replace(report, findings=findings(fitted, report))


def _with_optimum(report: Diagnostics, fitted: Fitted) -> Diagnostics:
    surface = Surface(fitted)
    apart = distances(surface)
    return replace(
        report,
        unique=is_unique(surface),
        on_boundary=not surface.free.all(),
        rank=rank(surface),
        near_duplicates=near_duplicates(fitted.data.models, apart),
        zeros=explain_zeros(surface, apart),
        near_equivalent=near_equivalent(surface, fitted.objective),
        influential_units=most_influential(surface),
        approximate=surface.is_sampled,
    )


def _negative_predictions(fitted: Fitted) -> int | None:
    """None unless every outcome is nonnegative."""
    data = fitted.data
    if data.kind != "predictions" or ((data.outcomes < 0) & (data.mass > 0)).any():
        return None
    return int(((fitted.combined < -1e-12 * data.outcomes.max()) & (data.mass > 0)).sum())
