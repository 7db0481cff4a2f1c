"""The OpenAPI document, with the errors and the sign-in that the gate adds to every route."""

from functools import reduce
from operator import or_
from typing import Any

from fastapi.openapi.constants import REF_TEMPLATE
from pydantic import TypeAdapter

from stackledger.schemas.common import Problem
from stackledger.server.api.routing import ROLE_KEY
from stackledger.server.http.problems import MEDIA_TYPE
from stackledger.stacking import Diagnostics
from stackledger.stacking.analyses import ANALYSES

DESCRIPTION = """\
Upload held-out score matrices, fit stacking weights, evaluate them on an untouched test set, and
keep them in a team registry. Errors are `application/problem+json` with a stable `code`.
Infinities are the strings `"Infinity"` and `"-Infinity"`. `x-role` is the least role a route takes.
"""

_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_ERRORS = {
    "4XX": "401 or 403 access, 404 not found, 409 a rule, 413 a limit, 422 bad input",
    "5XX": "503 busy or unavailable (with Retry-After), 507 disk full, 500 damaged data",
}


def complete(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    components["schemas"]["Problem"] = Problem.model_json_schema()
    # Their types come from the registries, which the client's models cannot import.
    results = reduce(or_, (kind.result for kind in ANALYSES.values()))
    shapes: dict[Any, Any] = {("Fit", "diagnostics"): Diagnostics, ("Analysis", "result"): results}
    for (name, field), shape in shapes.items():
        described = TypeAdapter(shape | None).json_schema(ref_template=REF_TEMPLATE)
        components["schemas"] = described.pop("$defs") | components["schemas"]
        components["schemas"][name]["properties"][field] = described
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            for status, description in _ERRORS.items():
                operation["responses"][status] = {"description": description, "content": _PROBLEM}
            if ROLE_KEY in operation:
                operation["security"] = [{"token": []}]
            for content in operation.get("requestBody", {}).get("content", {}).values():
                schema = content["schema"].get("anyOf", [content["schema"]])[0]
                model = components["schemas"][schema["$ref"].rpartition("/")[2]]
                content["examples"] = {
                    f"example {number}": {"value": example}
                    for number, example in enumerate(model["examples"], start=1)
                }
    return document
