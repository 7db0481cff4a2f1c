"""What NONMEM's and Monolix's scores mean."""

from stackledger.errors import InvalidInputError
from stackledger.readers.grid import Grid
from stackledger.readers.options import ReadOptions

TOOLS = {"nonmem": "NONMEM", "monolix": "Monolix"}

_MONOLIX_METHODS = {"importanceSampling", "linearization"}


def check_tool_output(grid: Grid, options: ReadOptions) -> None:
    """Recognises Monolix's file, which is plain CSV, and holds the declaration against both."""
    file, methods = grid.file, set(grid.header[1:])
    if file.format == "csv" and grid.header[0] == "id" and methods and methods <= _MONOLIX_METHODS:
        file.format = "monolix"
        if len(methods) > 1 and options.value_column is None and not options.ignore:
            raise InvalidInputError(
                f"{file.name} has two estimates of one model's likelihood. Set `value_column` to "
                "importanceSampling or linearization.",
                file=file.name,
            )
    if file.format not in TOOLS:
        return
    what = f"{file.name} is {TOOLS[file.format]} output"
    if (options.unit, options.scale) != ("subject", "minus_two_log"):
        raise InvalidInputError(
            f"{what}, with -2 log-likelihood for each subject. Set `unit` to subject and `scale` "
            "to minus_two_log.",
            file=file.name,
        )
    if options.scheme is None:
        raise InvalidInputError(
            f"{what}, which is usually in-sample and then cannot be stacked. If the model was "
            "fitted without these subjects, say how in `scheme`: holdout, kfold or loso.",
            file=file.name,
        )
