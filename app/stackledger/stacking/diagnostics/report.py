"""What a fit tells its user. Its size does not depend on the number of rows."""

from dataclasses import dataclass, field

from stackledger.stacking.diagnostics.baselines import Baselines, Contributions
from stackledger.stacking.diagnostics.importance import Importance
from stackledger.stacking.diagnostics.influence import InfluentialUnit
from stackledger.stacking.diagnostics.ranges import NearEquivalent
from stackledger.stacking.diagnostics.resemblance import ZeroWeight
from stackledger.stacking.diagnostics.scale import ScaleGap


@dataclass(frozen=True)
class Finding:
    """A stable code, and one plain sentence."""

    code: str
    message: str


@dataclass(frozen=True)
class Diagnostics:
    """The fields from `unique` to `approximate` describe an optimum, so only `stacking` fills
    them; with weights per group, they describe the pooled weights."""

    baselines: Baselines
    best_model: str
    n_units: int
    contributions: Contributions
    identical: list[list[str]]
    scale_gap: ScaleGap | None
    negative_predictions: int | None
    importance: Importance | None = None
    contributions_per_record: Contributions | None = None
    missing: dict[str, int] | None = None
    ranking: list[str] | None = None
    unique: bool | None = None
    on_boundary: bool | None = None
    rank: int | None = None
    near_duplicates: dict[str, str] = field(default_factory=dict)
    zeros: dict[str, ZeroWeight] = field(default_factory=dict)
    near_equivalent: NearEquivalent | None = None
    influential_units: list[InfluentialUnit] = field(default_factory=list)
    approximate: bool = False
    findings: list[Finding] = field(default_factory=list)
