"""Posterior draws of the log likelihood: a row for each draw, and a file for each chain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np
import polars as pl

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text import decode
from stackledger.readers.options import ReadLimits, ReadOptions, Source
from stackledger.readers.table import FileReading, Reading, Table
from stackledger.readers.wording import quoted
from stackledger.stacking.arrays import Floats

_VARIABLE = "log_lik"
_HEAD_BYTES = 1 << 16
_IS_STAN = re.compile(rb"^(\xef\xbb\xbf)?(# ?stan_version_major|\"?lp__\"?,)", re.MULTILINE)
_SETTING = re.compile(r"^#\s*(\w+)\s*=\s*(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class _Chain:
    file: FileReading
    settings: dict[str, str]
    draws: Floats
    """Draws x rows."""


def holds_draws(source: Source, options: ReadOptions) -> bool:
    """CmdStan's own files, and tables whose columns are log_lik.1, log_lik.2 and so on."""
    source.file.seek(0)
    head = source.file.read(_HEAD_BYTES).replace(b"\0", b"")
    name = re.escape(_variable(options)).encode()
    indexed = rb'(^|,)"?%b[.\[]1\]?"?,"?%b[.\[]2\b' % (name, name)
    return bool(_IS_STAN.search(head) or re.search(indexed, head, re.MULTILINE))


def read_chains(sources: Sequence[Source], options: ReadOptions, limits: ReadLimits) -> Table:
    chains, n_cells = [], 0
    for source in sources:
        chains.append(_read_chain(source, _variable(options), limits, n_cells))
        n_cells += chains[-1].draws.size
    by_model: dict[str, list[_Chain]] = {}
    for chain, model in zip(chains, _model_names(chains, options), strict=True):
        if chain.draws.shape[1] != chains[0].draws.shape[1]:
            raise InvalidInputError(
                f"{chain.file.name} scores {chain.draws.shape[1]} rows, and {chains[0].file.name} "
                f"{chains[0].draws.shape[1]}. Every model must score the same rows, in one order."
            )
        by_model.setdefault(model, []).append(chain)
    pooled = [np.concatenate([chain.draws for chain in own]) for own in by_model.values()]
    depth, n_rows = max(map(len, pooled)), pooled[0].shape[1]
    limits.check_cells("The upload", n_rows * len(pooled) * depth)
    values = np.full((depth, len(pooled), n_rows), np.nan)
    for column, draws in enumerate(pooled):
        values[: len(draws), column] = draws
    return Table(
        models=tuple(by_model),
        values=values.T,
        scale=options.scale,
        columns={},
        row_noun="row",
        parts=tuple(map(str, range(1, depth + 1))),
        report=Reading([chain.file for chain in chains], "wide", {}, list(by_model), [], []),
        locate=lambda row: f"{_variable(options)}[{row + 1}]",
    )


def _variable(options: ReadOptions) -> str:
    return options.value_column or _VARIABLE


def _read_chain(source: Source, variable: str, limits: ReadLimits, cells_so_far: int) -> _Chain:
    source.file.seek(0)
    text, encoding = decode(source.name, source.file.read())
    lines = [line for line in text.splitlines() if line.strip()]
    settings = dict(_SETTING.findall("\n".join(line for line in lines if line[0] == "#"))[::-1])
    header, *rows = [line for line in lines if line[0] != "#"] or [""]
    if settings.get("save_warmup") in ("1", "true"):
        rows = rows[-(-int(settings.get("num_warmup", 0)) // int(settings.get("thin", 1))) :]
    if settings.get("method", "sample") not in ("sample", "generate_quantities"):
        raise InvalidInputError(
            f"{source.name} holds no posterior draws of a sampler.", file=source.name
        )
    names = [
        name.strip('" ')
        for name in re.findall(r'"[^"]*"|(?:\[[^\]]*\]|[^,])+|(?<![^,])(?=,)', header)
    ]
    wanted = [
        at
        for at, name in enumerate(names)
        if re.fullmatch(rf"{re.escape(variable)}([.\[].*)?", name)
    ]
    if not wanted or not rows:
        raise InvalidInputError(
            f"{source.name} has no draws of {quoted(variable)}. Name the variable of the log "
            "likelihood in `value_column`.",
            file=source.name,
        )
    limits.check_cells(source.name, cells_so_far + len(rows) * len(wanted))
    for number, row in enumerate(rows, start=1):
        if row.count(",") != len(names) - 1:
            raise InvalidInputError(
                f"Draw {number} of {source.name} is not whole. If the chain was cut short, "
                "remove it.",
                file=source.name,
            )
    cells = pl.Series(rows).str.split(",").list.gather(wanted).explode().str.strip_chars('" ')
    draws = cells.cast(pl.Float64, strict=False).to_numpy().reshape(len(rows), len(wanted))
    if len(bad := np.argwhere(np.isnan(draws))):
        raise InvalidInputError(
            f"Draw {bad[0, 0] + 1} of {quoted(names[wanted[bad[0, 1]]])} in {source.name} is not "
            "a number.",
            file=source.name,
        )
    return _Chain(FileReading(source.name, "cmdstan", encoding), settings, draws)


def _model_names(chains: Sequence[_Chain], options: ReadOptions) -> Sequence[str]:
    if options.model_names and len(options.model_names) == len(chains):
        return options.model_names
    names = [
        chain.settings.get("model", PureWindowsPath(chain.file.name).stem).removesuffix("_model")
        for chain in chains
    ]
    # Two fits of one program to other data have the same name, but each has its own chain 1.
    numbered = {(name, chain.settings.get("id")) for name, chain in zip(names, chains, strict=True)}
    if options.model_names or len(numbered) < len(chains):
        raise InvalidInputError(
            f"It is not clear which of the {len(chains)} files of draws are chains of one model. "
            "Give each its model's name in `model_names`.",
            option="model_names",
        )
    return names
