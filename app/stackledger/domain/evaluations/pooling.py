"""Several batches of test data as one matrix."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stackledger.domain.guard.admission import Batch
from stackledger.domain.matrices.content import Content
from stackledger.domain.matrices.scales import to_working


def pool_batches(batches: Sequence[Batch], contents: Sequence[Content]) -> Content:
    """On the working scale, with the models and attributes that all of them have."""
    first, *others = contents
    if not others:
        return first
    models = [model for model in first.models if all(model in other.models for other in others)]
    values = [to_working(content.columns_of(models), content.scale).T for content in contents]
    subjects, cohorts = zip(*map(_subjects, batches, contents), strict=True)
    targets = [content.targets for content in contents if content.targets is not None]
    has_subjects = any(content.subjects is not None for content in contents)

    def joined(name: str) -> np.ndarray | None:
        columns = [getattr(content, name) for content in contents]
        return None if any(column is None for column in columns) else np.concatenate(columns)

    return Content(
        models=tuple(models),
        scale="prediction" if first.scale == "prediction" else "log_density",
        values=np.concatenate(values, axis=1).T,
        y=joined("y"),
        row_weights=joined("row_weights"),
        subjects=pl.concat(subjects) if has_subjects else None,
        cohorts=pl.concat(cohorts) if has_subjects else None,
        targets=pl.concat(targets) if len(targets) == len(contents) else None,
        attributes={
            name: pl.concat(content.attributes[name] for content in contents)
            for name in first.attributes
            if all(name in other.attributes for other in others)
        },
    )


def _subjects(batch: Batch, content: Content) -> tuple[pl.Series, pl.Series]:
    """With their cohorts. A subject in several batches is one unit, and a row without any too."""
    subjects, cohort = content.subjects, batch.test.cohort
    if subjects is None:
        subjects = pl.int_range(content.n_rows, eager=True).cast(pl.String)
        cohort = batch.test.id
    elif cohort is None and content.cohorts is not None:
        return subjects, content.cohorts
    return subjects, pl.repeat(cohort or "", content.n_rows, eager=True)
