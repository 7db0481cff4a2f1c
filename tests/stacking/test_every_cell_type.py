"""One set of checks that every cell type must pass."""

from dataclasses import replace

import numpy as np
import pytest

from stackledger.errors import InvalidInputError
from stackledger.stacking import CELL_TYPES, SCORING_RULES, Dataset, Options, Stack, fit
from tests.stacking.cases import (
    cells_of,
    distributions,
    random_classes,
    random_normals,
    random_predictions,
    random_scores,
)

MODELS = ["m0", "m1", "m2", "m3", "m4"]
WORKING = {
    "scores": (random_scores(4), None),
    "predictions": random_predictions(4),
    "probabilities": random_classes(4),
}
PARTS = {"probabilities": "abc"}
for kind in ("quantiles", "normal", "draws"):
    made = distributions(kind, *random_normals(4))
    # In order, draws are their own summary.
    WORKING[kind] = np.sort(made.values) if kind == "draws" else made.values, made.y
    PARTS[kind] = made.parts


@pytest.fixture(params=CELL_TYPES.values(), ids=CELL_TYPES)
def data(request):
    values, y = WORKING[request.param.kind]
    cells, parts = request.param, PARTS.get(request.param.kind, ())
    return Dataset(MODELS, cells.from_working(values), y, scale=cells.scale, parts=parts)


def check(data):
    data.cell_type.check(data.values, data.models, lambda row: f"line {row}", data.parts)


def with_cell(data, value):
    values = data.values.copy()
    values[7, 2] = value
    return replace(data, values=values)


def test_its_values_come_back_from_the_working_scale(data):
    assert data.on_working_scale().values == pytest.approx(WORKING[data.kind][0])


def test_the_weights_are_those_of_the_working_scale(data):
    working = replace(data, values=WORKING[data.kind][0], scale=data.cell_type.working_scale)
    wanted = fit(working, Options(method="stacking")).weights
    assert fit(data, Options(method="stacking")).weights == pytest.approx(wanted, abs=1e-9)


def test_a_pool_of_one_model_is_that_model(data):
    working = data.on_working_scale()
    assert cells_of(Stack({"m3": 1.0}).combine(working)) == pytest.approx(working.values[:, 3])


def test_a_cell_out_of_bounds_is_refused_by_its_place(data):
    check(data)
    with pytest.raises(InvalidInputError, match="line 7, column 'm2'"):
        check(with_cell(data, -1e300))


def test_the_guard_has_a_number_for_each_row_and_model(data):
    data = data.reduced()
    signature = data.cell_type.signature(
        dict(zip(MODELS, data.forecasts, strict=True)), data.outcomes
    )
    assert {*MODELS} <= signature.keys()
    assert {column.shape for column in signature.values()} == {(data.n_rows,)}


def test_a_rule_for_another_kind_is_refused(data):
    own = {rule.name for rule in SCORING_RULES if rule.kind == data.kind}
    for rule in (rule for rule in SCORING_RULES if rule.name not in own):
        with pytest.raises(InvalidInputError, match=f"not available for {data.kind}"):
            fit(data, Options(loss=rule.name))


def test_a_row_is_impossible_only_if_every_model_rules_it_out(data):
    values = with_cell(data, data.cell_type.impossible).values
    values[9] = data.cell_type.impossible
    can_be = not np.isnan(data.cell_type.impossible)
    assert data.cell_type.impossible_rows(values).tolist() == [9] * can_be
