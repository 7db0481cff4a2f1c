"""Online aggregation, with the gradient trick, as in the R package opera."""

import math

import numpy as np

from stackledger.stacking.arrays import Floats
from stackledger.stacking.series.learner import Learner, Sums
from stackledger.stacking.series.lessons import Lesson


class MLpol(Learner):
    """Polynomial weights with a rate for each model (Gaillard, Stoltz and van Erven, 2014)."""

    name = "mlpol"

    def blank(self, n_models: int) -> Sums:
        return {"regret": np.zeros(n_models), "squares": np.zeros(n_models), "most": np.zeros(1)}

    def learn(self, sums: Sums, lesson: Lesson) -> None:
        regrets = lesson.regrets()
        sums["regret"][: len(regrets)] += regrets
        sums["squares"][: len(regrets)] += regrets**2
        sums["most"] = np.maximum(sums["most"], np.max(regrets**2))

    def advise(self, sums: Sums, n_models: int) -> Floats:
        if not (sums["regret"] > 0).any():
            return super().advise(sums, n_models)
        return np.asarray(sums["regret"].clip(0) / (sums["most"] + sums["squares"]))[None]


class BOA(Learner):
    """Bernstein online aggregation (Wintenberger, 2017)."""

    name = "boa"

    def blank(self, n_models: int) -> Sums:
        return {name: np.zeros(n_models) for name in ("regret", "squares", "most", "rate")}

    def learn(self, sums: Sums, lesson: Lesson) -> None:
        regrets = lesson.regrets()
        at = np.flatnonzero(regrets**2)
        regrets = regrets[at]
        sums["squares"][at] += regrets**2
        sums["most"][at] = np.maximum(sums["most"][at], np.abs(regrets))
        bound = np.exp2(np.ceil(np.log2(sums["most"][at])))
        rate = np.minimum(1 / bound, np.sqrt(math.log(len(lesson.models)) / sums["squares"][at]))
        sums["regret"][at] += (regrets - rate * regrets**2 + bound * (rate * regrets > 0.5)) / 2
        sums["rate"][at] = rate

    def advise(self, sums: Sums, n_models: int) -> Floats:
        if not (is_known := sums["rate"] > 0).any():
            return super().advise(sums, n_models)
        rate = np.where(is_known, sums["rate"], np.median(sums["rate"][is_known]))
        logs = np.log(rate) + rate * sums["regret"]
        return np.asarray(np.exp(logs - logs.max()))[None]
