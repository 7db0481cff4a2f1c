"""What an evaluation reports because no rule can decide it."""

from dataclasses import dataclass

from stackledger.matrices.records import StoredMatrix
from stackledger.overlap.by_id import comparable_ids, count_shared_subjects
from stackledger.overlap.specimen import Specimen
from stackledger.schemas.common import Check, Finding
from stackledger.storage import Store


@dataclass(frozen=True)
class Caveats:
    checks: list[Check]
    shared_subjects: int | None
    warnings: list[Finding]


def find_caveats(store: Store, test: StoredMatrix, stacking_set: StoredMatrix | None) -> Caveats:
    warnings = {}
    scheme = test.declared.scheme
    if scheme not in (None, "holdout"):
        warnings["test-scheme-not-holdout"] = (
            f"The test set's scheme is {scheme}, so its models may have been trained on other "
            "test outcomes."
        )
    shared = None
    if stacking_set is None:
        by_ids = bool(test.layout.ids)
        warnings["declared-weights"] = (
            "The weights were declared by the caller, so the service cannot know what data they "
            "came from."
        )
    else:
        pair = Specimen.of_stored(store, test), Specimen.of_stored(store, stacking_set)
        by_ids, shared = bool(comparable_ids(*pair)), count_shared_subjects(*pair)
        if not by_ids and not (test.layout.ids and stacking_set.layout.ids):
            warnings["no-ids"] = (
                "Without ids on both sets, only values were compared, which cannot reveal units "
                "rescored by refitted models or a small overlap in coarse data."
            )
    if shared:
        warnings["shared-subjects"] = (
            f"{shared:,} of the test set's subjects are in the stacking set too, so the score "
            "speaks of known subjects and not of new ones."
        )
    return Caveats(
        ["ids", "values"] if by_ids else ["values"],
        shared,
        [Finding(code=code, message=message) for code, message in warnings.items()],
    )


def later_look(look: int) -> list[Finding]:
    message = (
        f"This is look {look} at these units. Look 1 is the primary result: choosing among looks "
        "is selection, and flatters the one chosen."
    )
    return [Finding(code="later-look", message=message)] if look > 1 else []
