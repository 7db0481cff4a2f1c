"""Fitted things, by the tag under which they are stored. `methods` has the ways to fit them."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from stackledger.schemas.fits import FitSummary
from stackledger.stacking.combiners.blend import Blend
from stackledger.stacking.combiners.boosted import Boosted
from stackledger.stacking.combiners.combiner import Combiner
from stackledger.stacking.combiners.group_intercepts import GroupedStackWithIntercepts
from stackledger.stacking.combiners.linear import GroupedStack, Stack
from stackledger.stacking.combiners.log_linear import Logistic, LogPool
from stackledger.stacking.combiners.median import Median
from stackledger.stacking.combiners.recorded import RecordedCombiner
from stackledger.stacking.combiners.varying import VaryingStack

COMBINERS: dict[str, type[RecordedCombiner]] = {
    each.tag: each
    for each in (
        Stack,
        GroupedStack,
        GroupedStackWithIntercepts,
        VaryingStack,
        LogPool,
        Logistic,
        Boosted,
        Blend,
        Median,
    )
}


def load_combiner(stored: Mapping[str, Any]) -> RecordedCombiner:
    """The inverse of `Combiner.stored`. Other fields are passed over."""
    kind = COMBINERS[stored["type"]]
    return kind(
        **{field.name: stored[field.name] for field in fields(kind) if field.name in stored}
    )


def fields_for_fit(combiner: Combiner) -> dict[str, Any]:
    """Those that a fit has no place for go under `combiner`, beside the type."""
    stored = combiner.stored()
    shown = {name: stored.pop(name) for name in FitSummary.model_fields if name in stored}
    if isinstance(combiner, VaryingStack):
        shown["weight_curves"] = {name: asdict(each) for name, each in combiner.curves().items()}
    return shown | {"combiner": stored}


def combiner_of(fit: FitSummary) -> RecordedCombiner:
    """A fit of the first release names no type."""
    by = fit.provenance.options["by"]
    own = fit.combiner or {"type": (GroupedStack if by else Stack).tag, "by": by}
    return load_combiner(dict(fit) | own)
