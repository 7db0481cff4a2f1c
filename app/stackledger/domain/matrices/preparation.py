"""From a draft to the content that is stored: checks, offsets, and sums by subject."""

from dataclasses import replace

import numpy as np

from stackledger.domain.matrices.declaration import Declaration
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.inference import TIME_NAMES, infer_ids, inferred_columns
from stackledger.domain.matrices.labels import spell_ids, subject_labels
from stackledger.domain.matrices.parts import settle_parts
from stackledger.domain.matrices.reduction import add_reduced, check_draws
from stackledger.domain.matrices.times import spell_times
from stackledger.domain.matrices.validation import (
    Locate,
    check_draft,
    check_forecasts,
    check_model_names,
    check_possible_rows,
)
from stackledger.errors import InvalidInputError
from stackledger.readers import counts_rows
from stackledger.settings import Settings
from stackledger.stacking.arrays import Floats, Indices
from stackledger.stacking.dataset import Dataset, as_columns


def prepare(
    draft: Draft, declaration: Declaration, settings: Settings
) -> tuple[Draft, Declaration]:
    """The draft with the content that is stored, and the declaration that is true of that."""
    draft = replace(draft, content=settle_parts(draft.content, declaration, draft.locate))
    draws = draft.content
    if declaration.reduce:
        check_model_names(draws.models)
        check_draws(draws, declaration.reduce, draft.locate)
        draft, declaration = _as_scores(draft, declaration)
    draft = _settle_ids(draft, declaration)
    check_draft(draft, declaration, settings)
    content, locate, numbers = draft.content, draft.locate, draws.values
    if content.offsets or declaration.aggregate:
        content = content.on_working_scale()
        for model, offset in content.offsets.items():
            content.values[:, content.models.index(model)] += offset
    if declaration.aggregate:
        content, locate, positions = _sum_subjects(content, locate)
        if declaration.reduce:
            numbers = np.stack([sum_by_code(own, positions) for own in draws.forecasts], axis=1)
    if declaration.reduce:
        content = add_reduced(content, numbers, declaration.reduce)
    check_forecasts(content, locate)
    if declaration.role == "stacking":
        check_possible_rows(content, locate)
    notes = [
        f"Attribute {name!r} varies within a subject, so aggregate=sum left it out."
        for name in draft.content.attributes
        if name not in content.attributes
    ]
    return replace(draft, content=content, locate=locate).with_ids({}, *notes), declaration


def _as_scores(draft: Draft, declaration: Declaration) -> tuple[Draft, Declaration]:
    """Zeros stand for the draws, and gather the offsets. A subject's records are summed draw by
    draw, which is right whatever they share."""
    draws = draft.content
    zeros = np.zeros(draws.values.shape[:2], order="F")
    scores = replace(draws, values=zeros, scale="log_density", parts=()).with_columns({"y": None})
    said = {"scale": "log_density"}
    if declaration.unit == "subject" and "subjects" in draws.ids:
        is_by_record = spell_ids(draws.ids)["subjects"].is_duplicated().any()
        said |= {"aggregate": "sum"} if is_by_record else {}
    return replace(draft, content=scores), declaration.model_copy(update=said)


def _settle_ids(draft: Draft, declaration: Declaration) -> Draft:
    ids, locate = draft.content.ids, draft.locate
    draft = draft.with_ids({c: spell_times(c, ids[c], locate) for c in TIME_NAMES if c in ids})
    if declaration.aggregate:
        return replace(draft, row_numbers=None)
    # Row numbers start again wherever tables were concatenated.
    if (own := draft.row_numbers) and ids[own].is_duplicated().any() and counts_rows(ids[own]):
        note = "The unnamed column only counts the rows, so it is not taken as ids."
        draft = draft.with_ids({own: None}, note)
    attributes = draft.content.attributes
    found = infer_ids(attributes, draft.undeclared_attributes, draft.named_ids, declaration.unit)
    notes = (f"Column {name!r} is taken for the {column}." for column, name in found.items())
    columns = dict(inferred_columns(attributes, found, locate))
    return replace(draft, inferred=found).with_ids(dict(columns), *notes)


def sum_by_code(values: Floats, codes: np.ndarray) -> Floats:
    """One row per code, column-major."""
    return np.array([np.bincount(codes, weights=column) for column in values.T], np.float64).T


def _sum_subjects(content: Dataset, locate: Locate) -> tuple[Dataset, Locate, Indices]:
    """And each row's place among them. Subjects keep the order in which they first appear."""
    codes = subject_labels(spell_ids(content.ids)).codes
    _, first_of_code = np.unique(codes, return_index=True)
    first_of_row = first_of_code[codes]
    first_rows, positions = np.unique(first_of_row, return_inverse=True)

    weights = content.row_weights
    if weights is not None and (differs := weights != weights[first_of_row]).any():
        raise InvalidInputError(
            f"{locate(int(differs.argmax()))}: row_weights differ within a subject. Under "
            "aggregate=sum a weight belongs to the whole subject, so its rows must agree."
        )
    varying = {n: None for n, a in content.attributes.items() if not a.equals(a[first_of_row])}
    counts = np.bincount(positions, weights=content.record_counts).astype(np.float64)
    summed = content.take_rows(first_rows).with_columns(
        {"observations": None, "y": None, "record_counts": counts}
        | as_columns("attributes", varying)
    )
    summed = replace(summed, values=sum_by_code(content.values, positions))
    return (
        summed,
        lambda row: f"The subject that begins at {locate(int(first_rows[row]))}",
        positions,
    )
