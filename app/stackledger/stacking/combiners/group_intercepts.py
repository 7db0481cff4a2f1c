"""Weights for each level of an attribute, where each level has its own intercept too."""

from dataclasses import dataclass, replace
from typing import ClassVar

from stackledger.stacking.arrays import Floats
from stackledger.stacking.combiners.linear import GroupedStack
from stackledger.stacking.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class GroupedStackWithIntercepts(GroupedStack):
    """`intercept` goes with the pooled weights, and so is that of a level that is new."""

    tag: ClassVar[str] = "per_group_intercepts"
    group_intercepts: dict[str, float]

    def combine(self, data: Dataset) -> Floats:
        if data.groups is None or not data.n_rows:
            return super().combine(data)
        combined = GroupedStack.combine(replace(self, intercept=None), data)
        for level, rows in data.groups.rows_by_name().items():
            combined[rows] += self.group_intercepts.get(level, self.intercept or 0.0)
        return combined
