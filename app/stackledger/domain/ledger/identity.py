"""Which fields make two records the same. This is part of the stored format.

The lists are those of the first release, and never change. A field that came later counts only
where it is set, so that adding one alters no stored digest and no pipeline stops being a repeat.
A later field must therefore be None, or empty, wherever it means what the first release did.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stackledger.storage.encoding import digest, sha256

_LAYOUT = (
    *("models", "scale", "n_rows", "extras", "ids", "attributes"),
    *("values_blob", "ids_blob", "attributes_blob", "outcomes_sha256"),
)
_DECLARATION = ("role", "unit", "scale", "aggregate", "scheme", "outcome", "history")
_FIT = ("project", "matrix_id", "unit", "scale", "outcome", "history", "models", "options")
_FIT_OPTIONS = (
    *("method", "loss", "constraint", "total", "intercept", "ridge", "quantile", "prior", "by"),
    *("shrinkage", "seed", "replicates", "weights", "log_marginal_likelihoods", "model_priors"),
)

Fields = Mapping[str, Any]
Look = tuple[str, str, bytes | None]
"""A fit's id, a test matrix's id, and a bit for each row that is scored, or None for all."""


def matrix_digest(layout: Fields) -> str:
    return digest(_counted(layout, _LAYOUT))


def matrix_fingerprint(layout: Fields, declaration: Fields) -> str:
    return digest([_counted(layout, _LAYOUT), _counted(declaration, _DECLARATION)])


def fit_fingerprint(plan: Fields) -> str:
    resolved = _counted(plan, _FIT) | {
        "models": sorted(plan["models"]),
        "options": _counted(plan["options"], _FIT_OPTIONS),
    }
    return sha256(json.dumps(resolved, sort_keys=True).encode())


def scoring_fingerprint(looks: Sequence[Look], **later_fields: Any) -> str:
    """Of an evaluation or a challenge."""
    later = _counted({"further_looks": looks[1:], **later_fields}, ())
    return digest([*looks[0], later] if later else looks[0])


def _counted(fields: Fields, released: Sequence[str]) -> dict[str, Any]:
    later = {name: value for name, value in fields.items() if value not in (None, (), [], {})}
    return later | {name: fields.get(name) for name in released}
