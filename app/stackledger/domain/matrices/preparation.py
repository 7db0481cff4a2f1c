"""From a draft to the content that is stored: checks, offsets, and sums by subject."""

from dataclasses import replace

import numpy as np

from stackledger.domain.matrices.content import Content, subject_labels
from stackledger.domain.matrices.drafts import Draft
from stackledger.domain.matrices.inference import settle_ids
from stackledger.domain.matrices.scales import Floats, to_working
from stackledger.domain.matrices.validation import Locate, check_draft, check_possible_rows
from stackledger.errors import InvalidInputError
from stackledger.schemas.matrices import Declaration
from stackledger.settings import Settings


def prepare(draft: Draft, declaration: Declaration, settings: Settings) -> Draft:
    """The draft with the content that is stored."""
    draft = settle_ids(draft, declaration)
    check_draft(draft, declaration, settings)
    content, locate = draft.content, draft.locate
    if draft.offsets or declaration.aggregate:
        log_density = to_working(content.values, content.scale)
        for model, offset in draft.offsets.items():
            log_density[:, content.models.index(model)] += offset
        content = replace(content, scale="log_density", values=log_density)
    if declaration.aggregate:
        content, locate = _sum_subjects(content, locate)
    if declaration.role == "stacking":
        check_possible_rows(content, locate)
    notes = [
        f"Attribute {name!r} varies within a subject, so aggregate=sum left it out."
        for name in draft.content.attributes
        if name not in content.attributes
    ]
    reading = draft.reading | {"notes": [*draft.reading["notes"], *notes]}
    return replace(draft, content=content, locate=locate, reading=reading)


def sum_by_code(values: Floats, codes: np.ndarray) -> Floats:
    """One row per code, column-major."""
    return np.array([np.bincount(codes, weights=column) for column in values.T], np.float64).T


def _sum_subjects(content: Content, locate: Locate) -> tuple[Content, Locate]:
    """Subjects keep the order in which they first appear."""
    codes = subject_labels(content.spelled_ids).codes
    _, first_of_code = np.unique(codes, return_index=True)
    first_of_row = first_of_code[codes]
    first_rows, positions = np.unique(first_of_row, return_inverse=True)

    weights = content.row_weights
    if weights is not None and (differs := weights != weights[first_of_row]).any():
        raise InvalidInputError(
            f"{locate(int(differs.argmax()))}: row_weights differ within a subject. Under "
            "aggregate=sum a weight belongs to the whole subject, so its rows must agree."
        )
    summed = replace(
        content,
        observations=None,
        y=None,
        attributes={
            name: labels
            for name, labels in content.attributes.items()
            if labels.equals(labels[first_of_row])
        },
    ).take(first_rows)
    summed = replace(
        summed,
        values=sum_by_code(content.values, positions),
        record_counts=np.bincount(positions, weights=content.record_counts).astype(np.float64),
    )
    return summed, lambda row: f"The subject that begins at {locate(int(first_rows[row]))}"
