"""Several batches of test data as one matrix."""

from collections.abc import Sequence

import polars as pl

from stackledger.domain.fits.applying import with_models
from stackledger.domain.guard.admission import Batch
from stackledger.domain.matrices.classes import in_order_of
from stackledger.readers import append_rows
from stackledger.stacking import Dataset


def pool_batches(batches: Sequence[Batch], contents: Sequence[Dataset]) -> Dataset:
    """With the models and attributes that all of them have, or may lack."""
    if len(contents) == 1:
        return contents[0]
    if any("subjects" in content.ids for content in contents):
        contents = list(map(_with_subjects, batches, contents))
    if classes := batches[0].test.declared.classes:
        contents = [in_order_of(content, classes) for content in contents]
    models = list(dict.fromkeys(model for content in contents for model in content.models))
    return append_rows([with_models(content, models).on_working_scale() for content in contents])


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
