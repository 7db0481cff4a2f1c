"""Several batches of test data as one matrix."""

from collections.abc import Sequence

import polars as pl

from stackledger.domain.guard.admission import Batch
from stackledger.domain.matrices.classes import in_order_of
from stackledger.readers import append_rows
from stackledger.stacking import Dataset


def pool_batches(batches: Sequence[Batch], contents: Sequence[Dataset]) -> Dataset:
    """With the models and attributes that all of them have."""
    if len(contents) == 1:
        return contents[0]
    if any("subjects" in content.ids for content in contents):
        contents = list(map(_with_subjects, batches, contents))
    classes = contents[0].parts
    return append_rows([in_order_of(each, classes).on_working_scale() for each in contents])


def _with_subjects(batch: Batch, content: Dataset) -> Dataset:
    """And their cohorts. A subject in several batches is one unit, and a row without any too."""
    subjects, cohort = content.ids.get("subjects"), batch.test.cohort
    if subjects is None:
        subjects = pl.int_range(content.n_rows, eager=True).cast(pl.String)
        cohort = batch.test.id
    elif cohort is None and "cohorts" in content.ids:
        return content
    cohorts = pl.repeat(cohort or "", content.n_rows, eager=True)
    return content.with_columns({"subjects": subjects, "cohorts": cohorts})
