"""What makes the ids or attributes of an upload unusable."""

import numpy as np
import polars as pl

from stackledger.domain.matrices.declaration import Declaration
from stackledger.domain.matrices.drafts import Draft
from stackledger.errors import InvalidInputError
from stackledger.readers import canonical_ids
from stackledger.wording import listing

# Each cohort of one matrix may have to be held against each cohort of another.
MAX_COHORTS = 200
MAX_NAMED_UNITS = 5


def check_labels(draft: Draft, declaration: Declaration, max_length: int) -> None:
    _check_texts(draft, max_length)
    _check_cohorts(draft, declaration)
    _check_ids(draft, declaration)
    _check_training_ids(draft, declaration)


def _check_texts(draft: Draft, max_length: int) -> None:
    content = draft.content
    ids = {f"the {name[:-1]} id": labels for name, labels in content.ids.items()}
    attributes = {f"attribute {name!r}": labels for name, labels in content.attributes.items()}
    for name, labels in (ids | attributes).items():
        faults = {
            f"is longer than {max_length:,} characters (STACKLEDGER_MAX_TEXT_LENGTH)": (
                labels.str.len_chars() > max_length
            ),
            "holds a NUL character": labels.str.contains("\0", literal=True),
        }
        if name in ids:
            faults["is empty"] = labels == ""
        for fault, rows in faults.items():
            if rows.any():
                raise InvalidInputError(f"{draft.locate(rows.arg_true()[0])}: {name} {fault}.")


def _check_cohorts(draft: Draft, declaration: Declaration) -> None:
    if "cohorts" not in draft.content.ids:
        return
    if declaration.cohort is not None:
        raise InvalidInputError("Give one `cohort` for the matrix, or one for each row, not both.")
    if draft.spelled_ids["cohorts"].n_unique() > MAX_COHORTS:
        raise InvalidInputError(
            f"There are more than {MAX_COHORTS} cohorts. A cohort is a whole study; if ids repeat "
            "between many sites, make the site a part of each id."
        )


def _check_ids(draft: Draft, declaration: Declaration) -> None:
    ids = draft.content.ids
    if declaration.aggregate and "subjects" not in ids:
        raise InvalidInputError("aggregate=sum needs each row's subject: send subjects.")
    if declaration.aggregate and ids.keys() & {"origins", "targets"}:
        raise InvalidInputError(
            "aggregate=sum makes one row of a subject's whole profile, which has no single origin "
            "or target. Leave those out, or keep the rows with unit=observation."
        )
    if declaration.unit == "subject" and not declaration.aggregate and "subjects" in ids:
        _require_unique(
            draft,
            [name for name in ids if name != "observations"],
            "Under unit=subject a row is one subject's whole profile. If these rows are "
            "observations, each conditional on the subject's earlier ones (or independent), send "
            "aggregate=sum; marginal rows that share a random effect do not add up to a joint "
            "density. To predict single records, declare unit=observation. If they are people of "
            "different studies, give each row its study in `cohorts`.",
        )
    elif "observations" in ids:
        _require_unique(draft, list(ids), "Each unit is scored once.")


def _require_unique(draft: Draft, columns: list[str], advice: str) -> None:
    keys = pl.DataFrame(dict(draft.spelled_ids)).select(columns)
    hashes = np.sort(keys.hash_rows().to_numpy())
    if not (hashes[1:] == hashes[:-1]).any():
        return
    rows = keys.to_struct()
    if len(repeats := (~rows.is_first_distinct()).arg_true()):
        second = repeats[0]
        first = (rows == rows[second : second + 1]).arg_true()[0]
        named = ", ".join(f"{c[:-1]} {draft.content.columns[c][second][:80]!r}" for c in columns)
        raise InvalidInputError(
            f"Duplicate id: {named} is in {draft.locate(first)} and {draft.locate(second)}. "
            f"{advice}",
            row=second + 1,
        )


def _check_training_ids(draft: Draft, declaration: Declaration) -> None:
    """Under cross-validation every row was trained on, in the folds that did not score it."""
    if draft.trained_on is None:
        return
    spelled = draft.spelled_ids
    names = [spelled[column] for column in ("subjects", "observations") if column in spelled]
    if not names:
        raise InvalidInputError(
            "`trained_on` is held against the rows' ids, and there are none. Send `subjects` or "
            "`observations`."
        )
    if declaration.role != "test" and declaration.scheme != "holdout":
        return
    advice = "Leave those rows out, or refit the models without them."
    if len(names) == 2:
        # An observation's id may name it only within its subject.
        names[1:] = [names[0] + "/" + names[1], *([names[1]] if names[1].is_unique().all() else [])]
        advice += " To list single records of a subject, write them as subject/observation."
    trained_on = canonical_ids(draft.trained_on).implode()
    for ids in names:
        if len(seen := ids.filter(ids.is_in(trained_on)).unique(maintain_order=True)):
            raise InvalidInputError(
                f"The models were trained on {listing(seen.to_list(), MAX_NAMED_UNITS)}, so those "
                f"rows are not held out. {advice}",
                n_units=len(seen),
                units=seen.head(MAX_NAMED_UNITS).to_list(),
            )
