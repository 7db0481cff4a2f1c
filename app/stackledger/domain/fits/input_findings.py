"""Findings about what a fit was given, which the numbers in its matrix cannot show."""

from collections.abc import Iterator, Mapping

from stackledger.domain.matrices.levels import merged_spellings
from stackledger.schemas.common import Finding
from stackledger.schemas.matrices import ModelInfo
from stackledger.stacking import Combiner, Dataset
from stackledger.wording import listing


def input_findings(
    combiner: Combiner, data: Dataset, info: Mapping[str, ModelInfo]
) -> Iterator[Finding]:
    if failed := {model: own for model, own in info.items() if False in own.by_fold}:
        named = "; ".join(
            f"{model!r}, in {own.by_fold.count(False)} of {len(own.by_fold)} folds, with "
            f"{'a part' if model in combiner.needed_models else 'no part'} in the stack"
            for model, own in list(failed.items())[:3]
        )
        yield Finding(
            code="unconverged-fold",
            message=f"{len(failed)} of the models did not always converge: {named}. Such scores "
            "may be worse than the model deserves. Refit those folds, or leave the model out.",
        )
    if (by := combiner.needed_attribute) and (merged := merged_spellings(data.attributes[by])):
        yield Finding(
            code="levels-merged",
            message=f"The labels {listing(merged[0])} of {by!r} are taken for one level"
            f"{', and others likewise' * (len(merged) > 1)}. If they differ, rename them.",
        )
