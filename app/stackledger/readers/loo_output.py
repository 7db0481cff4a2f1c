"""The `pointwise` table of R's loo, waic and kfold: one model's scores, beside other numbers."""

from dataclasses import replace

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadOptions
from stackledger.readers.roles import Roles, assign_roles

_COMPANIONS = {
    "elpd_loo": {"mcse_elpd_loo", "p_loo", "looic", "influence_pareto_k", "pareto_k"},
    "elpd_waic": {"p_waic", "waic"},
    "elpd_kfold": {"p_kfold", "kfoldic"},
}


def loo_roles(grid: Grid, options: ReadOptions) -> Roles | None:
    """None for any other file, and where the options choose the columns themselves."""
    header = set(grid.header).difference(options.ignore)
    found = [score for score, rest in _COMPANIONS.items() if score in header and rest & header]
    if len(found) != 1 or options.models or options.value_column:
        return None
    if options.scale != "log_density":
        raise InvalidInputError(
            f"{grid.file.name} is output of loo, whose {found[0]} has the `scale` log_density.",
            file=grid.file.name,
        )
    roles = assign_roles(grid, replace(options, value_column=found[0]))
    if roles.model_labels is None:
        grid.file.format = "loo"
        for column in roles.ignored:
            if grid.header[column].endswith("pareto_k"):
                roles.named[f"pareto_k.{found[0]}"] = column
        roles.ignored = [column for column in roles.ignored if column not in roles.named.values()]
    return roles
