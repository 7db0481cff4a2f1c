"""Shapley contributions, against their definition."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from stackledger.errors import InvalidInputError
from stackledger.stacking import Stack, explain, explanation
from tests.stacking.cases import (
    classes,
    dataset,
    fitted,
    random_classes,
    random_predictions,
    random_scores,
)

VALUES, Y = random_predictions(0, 40, 3)
CLASSES, PREDICTIONS = classes(*random_classes(0, 40, 3)), dataset(VALUES, y=Y)


def by_every_order(combiner, data, average):
    contributions, orders = np.zeros(data.values.shape), [*permutations(range(len(data.models)))]
    for order in orders:
        cells = np.broadcast_to(average, data.values.shape).copy()
        for model in order:
            before = combiner.combine(replace(data, values=cells))
            cells[:, model] = data.values[:, model]
            contributions[:, model] += combiner.combine(replace(data, values=cells)) - before
    return contributions / len(orders)


@pytest.mark.parametrize(
    ("data", "requested"),
    [
        (CLASSES, {}),
        (CLASSES, {"method": "stacking"}),
        (CLASSES, {"method": "log_pool", "floor": 0.01}),
        (CLASSES, {"method": "meta", "penalty": 1}),
        (CLASSES, {"method": "meta", "learner": "boosting"}),
        (PREDICTIONS, {"method": "meta"}),
        (PREDICTIONS, {"method": "meta", "learner": "boosting"}),
        (dataset(random_scores(0, 40, 3)), {"method": "auto"}),
    ],
)
def test_contributions_are_shapley_values_and_add_up(data, requested, monkeypatch):
    monkeypatch.setattr(explanation, "CELLS_AT_ONCE", 1000)
    combiner = fitted(data, **requested).stack
    is_log = data.cell_type.is_log
    average = np.log(np.exp(data.values).mean(axis=0)) if is_log else data.values.mean(axis=0)
    found, wanted = explain(combiner, data), by_every_order(combiner, data, average)
    assert found.exact
    assert found.contributions == pytest.approx(wanted, abs=1e-9)
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(combiner.combine(data))
    assert found.overall["m1"] == pytest.approx(np.abs(wanted[:, 1]).mean())


def test_sampled_orders_come_close_whatever_the_order_of_the_classes(monkeypatch):
    data = classes(*random_classes(1, 40, 6))
    combiner = fitted(data, method="meta", penalty=0.3).stack
    exact = explain(combiner, data)
    monkeypatch.setattr(explanation, "MOST_EXACT_MODELS", 2)
    order = [2, 0, 1]
    sampled = explain(combiner, replace(data, values=data.values[..., order], parts=tuple("cab")))
    assert not sampled.exact
    assert sampled.contributions == pytest.approx(exact.contributions[..., order], abs=0.01)
    assert sampled.contributions.sum(axis=1) == pytest.approx(exact.contributions.sum(1)[:, order])


def test_plain_weights_need_a_background():
    with pytest.raises(InvalidInputError, match="no background"):
        explain(Stack({"m0": 2.0}), PREDICTIONS)
    found = explain(Stack({"m0": 2.0}), PREDICTIONS, {"m0": 1.0})
    assert found.contributions == pytest.approx((VALUES - 1) * [2, 0, 0])
