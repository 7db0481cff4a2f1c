"""A series as a user reaches it over HTTP, and forecasts to send to it."""

from itertools import count

import numpy as np

from stackledger.stacking.series.lessons import Lesson, pool
from tests.harness import jsonable, names, ok

PLACES = ["north", "south", "east"]
_NUMBERS = count()


class Rolling:
    def __init__(self, api, name=None, scale="prediction", **settings):
        self.api, self.name = api, name or f"s{next(_NUMBERS)}"
        self.settings = ok(
            api.post("/v1/series", **api.scoped(name=self.name, scale=scale, **settings))
        )

    def try_send(self, part, **body):
        path = f"/v1/series/{self.name}/{part}"
        return self.api.send("POST", path, json=jsonable(body), params=self.api.scoped())

    def try_round(self, origin, values, **fields):
        if isinstance(values, np.ndarray):
            values = [[None if np.isnan(c).all() else c.tolist() for c in row] for row in values]
        fields = {"models": names(len(values[0])), **_rows(origin, len(values), fields)}
        return self.try_send("rounds", origin=origin, values=values, **fields)

    def round(self, origin, values, **fields):
        return ok(self.try_round(origin, values, **fields))

    def try_outcomes(self, as_of, y, **fields):
        return self.try_send("outcomes", as_of=as_of, y=y, **_rows(as_of, len(y), fields))

    def outcomes(self, as_of, y, **fields):
        return ok(self.try_outcomes(as_of, y, **fields))

    def get(self, part=""):
        return ok(self.api.get(f"/v1/series/{self.name}{part}", **self.api.scoped()))

    def play(self, values, y):
        """Each round is for its own origin, and its outcomes come before the next."""
        issued = []
        for time, (cells, outcomes) in enumerate(zip(values, y, strict=True)):
            issued.append(self.round(time, cells))
            self.outcomes(time, outcomes)
        return issued


def _rows(time, n_rows, fields):
    target = fields.pop("target", time)
    subjects = PLACES[:n_rows] if n_rows <= len(PLACES) else [f"p{row}" for row in range(n_rows)]
    return {"targets": [target] * n_rows, "subjects": subjects} | fields


def forecasts(seed, n_rounds, n_rows=3, spreads=(0.3, 1.0, 2.0)):
    """Rounds x rows x models, and the outcomes."""
    rng = np.random.default_rng(seed)
    y = rng.normal(10, 3, (n_rounds, n_rows))
    return y[..., None] + rng.normal(size=(*y.shape, len(spreads))) * spreads, y


def play_in_memory(learner, rule, values, y):
    """The weights and the forecasts of each round, with no service."""
    memory, models, weights = learner.fresh(), tuple(names(values.shape[2])), []
    for number, (cells, outcomes) in enumerate(zip(values, y, strict=True)):
        weights.append(issued := learner.weights(memory, models, cells))
        memory = learner.after(memory, [Lesson(rule, models, cells, outcomes, issued, number, 1.0)])
    combined = [pool(cells, issued[:1])[0] for cells, issued in zip(values, weights, strict=True)]
    return np.array([issued[0] for issued in weights]), np.array(combined)
