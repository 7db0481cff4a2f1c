"""What a column's name suggests."""

import re
import unicodedata
from collections.abc import Iterable

from stackledger.errors import InvalidInputError

ID_NAMES = ("subject", "observation", "id")
MODEL_COLUMN_NAMES = ("model", "model_name", "candidate", "variable", "name")
PART_COLUMN_NAMES = {
    "probabilities": ("class",),
    "quantiles": ("level", "quantile", "quantile_level"),
    "normal": ("parameter",),
    "draws": ("draw", ".draw", "sample", "sample_id"),
}

# What pandas and readr call a column that had no name when they read or stored it.
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_0__")
_SUFFIX = r"s?(_(\d+|no|nr|number|s|min|h|hr|hours|days|years|kg|cm|mg))?"
_NOT_A_MODEL = re.compile(
    r"(fold|split|repeat|seed|time|tad|date|exposure|offset|jacobian|eta|amt|dv|mdv|evid|nobs|n_obs"
    r"|row|index|obs|class|label|target|truth|actual|observed|outcome|response|y_(true|obs|test)"
    r"|total|sum|pareto_k|(sample|row|case)_weight|log_(exposure|jacobian)|(cv|test)_fold)"
    rf"{_SUFFIX}|.+_(id|index|class|label)"
)
_COVARIATE = re.compile(
    r"(age|sex|weight|wt|bmi|height|dose|conc|concentration|day|week|month|year|n|count|group|site"
    rf"|patient|subject){_SUFFIX}|.+_year"
)
_OF_A_ROUND = (*ID_NAMES, "y", "origin", "horizon", "location", "as_of")
_A_MODEL = re.compile(
    r"(.*_)?(model|mod|m|k_?nn|\d*nn|nearest|neighbou?rs?|(decision)?tree|stump|cart|rpart|dt|rf"
    r"|forest|sv[mcr]|bayes|nb|glm|gbm|xgb|clf|classifier|pred|prediction|baseline|constant|null"
    r"|naive|dummy|random|noise|noisy|bad|poor|weak|biased|junk|persistence|climatology|seasonal)"
    r"\d*(_.*)?"
)


def folded(name: str) -> str:
    """The name without letter case, outer spaces or a choice of Unicode form."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def is_unnamed(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None


def is_numbered_unit(name: str) -> bool:
    """As R, pandas and Stan call the columns of a matrix of draws."""
    return re.fullmatch(r"(v|x|y|ll|obs|log_?lik|column)?_?\d+", _words(name)) is not None


def suggests_no_model(name: str) -> bool:
    return _NOT_A_MODEL.fullmatch(_words(name)) is not None


def suggests_covariate(name: str) -> bool:
    return _COVARIATE.fullmatch(_words(name)) is not None


def refuse_other_columns(names: Iterable[str], remedy: str) -> None:
    """For a round, where every column is taken for a model and no numbers can show otherwise."""
    for name in names:
        if folded(name) in _OF_A_ROUND or suggests_no_model(name) or suggests_covariate(name):
            raise InvalidInputError(f"Column {name!r} would be taken for a model. {remedy}")


def suggests_model(name: str, models: list[str]) -> bool:
    """Whether it names a kind of model, or continues a series such as A, B or run1, run2_log."""
    if _A_MODEL.fullmatch(_words(name)):
        return True
    if len(name) == 1:
        return any(len(model) == 1 and abs(ord(model) - ord(name)) == 1 for model in models)
    return any(_family(model) == _family(name) for model in models)


def _family(name: str) -> str:
    """Up to its first number, or else all of it."""
    return re.sub(r"\d.*", "", name)


def _words(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", folded(name[:100])))
