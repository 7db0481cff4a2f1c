"""What a matrix on the wrong scale seems to be, in words that quote none of its values."""

from stackledger.stacking.dataset import Dataset
from stackledger.stacking.diagnostics.scale import ScaleGap, scale_gap
from stackledger.stacking.diagnostics.sign import likeness
from stackledger.stacking.diagnostics.swapped import are_classes_swapped
from stackledger.wording import listing

LOOKS_LIKE = {
    "probabilities": "As log densities, the cells all lie between 0 and 1. If they are "
    "probabilities or densities, their scale is `density`.",
    "losses": "As log densities, the cells are positive and have their long tail above, so the "
    "worst model would win. Minus a log density has the scale `minus_log`, -2 log-likelihood "
    "`minus_two_log`, a density `density`, and its log `log_density`.",
    "unclear": "As log densities, the cells are positive, which is right only for an outcome in "
    "small units. Minus a log density has the scale `minus_log`, -2 log-likelihood "
    "`minus_two_log`, and a density `density`.",
}


def strong_evidence(data: Dataset) -> str | None:
    """Enough to stop a fit."""
    if (seen := likeness(data)) in ("probabilities", "losses"):
        return LOOKS_LIKE[seen]
    if are_classes_swapped(data):
        return (
            "The models give the observed class less probability than chance would. Check the "
            "order of `classes`: a single number in a cell is for the second."
        )
    if (gap := scale_gap(data)) and gap.is_strong:
        return describe_gap(gap, f"nearly every {data.units.noun}, by a wide or steady margin")
    return None


def describe_gap(gap: ScaleGap, extent: str) -> str:
    return (
        f"The log density of {listing(gap.higher)} exceeds that of {listing(gap.lower)} on "
        f"{extent}: unless the models really differ that much, a Jacobian or a constant is "
        "missing, which `offsets` can supply."
    )
