"""Stacking of predictive distributions, with an optional prior and weights per group."""

from dataclasses import replace

from stackledger.errors import InvalidInputError
from stackledger.stacking.dataset import Dataset
from stackledger.stacking.log_scores import checked_prior, maximise_log_score
from stackledger.stacking.methods.method import Method, Solution
from stackledger.stacking.methods.per_group import solve_per_group
from stackledger.stacking.options import Options, Request, checked_number


def resolve(request: Request, options: Options, models: tuple[str, ...]) -> Options:
    options = replace(options, prior=checked_prior(request.take("prior", 1.0)))
    if (by := request.take("by")) is None:
        return options
    if not isinstance(by, str) or not by:
        raise InvalidInputError("`by` must be the name of a column of labels.")
    if (shrinkage := request.take("shrinkage")) is not None:
        shrinkage = checked_number("`shrinkage`", shrinkage, "0 or more", lambda value: value >= 0)
    return replace(options, by=by, shrinkage=shrinkage)


def solve(data: Dataset, options: Options) -> Solution:
    if options.by is not None:
        return solve_per_group(data, options)
    prior = options.prior or 1.0
    optimum = maximise_log_score(data.values, data.row_weights, prior, data.describe_row)
    return Solution(optimum.point.weights, optimum.certificate, optimum=optimum)


METHOD = Method("stacking", ("scores",), solve, resolve=resolve)
