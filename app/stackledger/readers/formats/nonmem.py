"""NONMEM's .phi files: one table per estimation step, with each subject's objective value."""

import re
from dataclasses import dataclass, field

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text import Text, decode
from stackledger.readers.formats.text_rows import Layout, Record
from stackledger.readers.grid import Cells, Grid, Wanted
from stackledger.readers.options import ReadOptions
from stackledger.readers.table import FileReading
from stackledger.readers.wording import quoted

_TITLE = re.compile(r"\s*TABLE NO\.\s*([0-9]{1,9})\s*:?\s*(.*?)(: Problem=.*)?$")
_is_zero = re.compile(r"[-+]?0*\.?0*([eE][-+]?[0-9]+)?").fullmatch
# Fortran drops the E of an exponent of three digits.
_BARE_EXPONENT = re.compile(r"(?<=[0-9])(?=[-+][0-9]{3}$)")
# Commas inside brackets, as in ETC(1,1), are part of a name.
_CELL = re.compile(r"(?:\([0-9,]*\)|[^\s,])+")


@dataclass
class _Step:
    number: int
    method: str
    records: list[Record] = field(default_factory=list)


def is_nonmem(text: Text) -> bool:
    return text.head.lstrip().startswith("TABLE NO.")


def open_nonmem(text: Text, options: ReadOptions) -> Grid:
    """The columns ID and OBJ. SUBJECT_NO restarts in every file, so it identifies nobody."""
    text.file.seek(0)
    step = _choose(text.name, _steps(decode(text.name, text.file.read())[0]), options.table)
    _require_likelihoods(text.name, step)
    top, *rows = step.records
    file = FileReading(text.name, "nonmem", text.encoding, table=step.number, header_line=top.line)
    file.method = step.method
    layout = Layout(file, top.cells, top.line + 1, rows)
    subject, objective = top.cells.index("ID"), len(top.cells) - 1

    def load(wanted: Wanted) -> Cells:
        wanted.check_rows(len(rows))
        observed = []
        for record in rows:
            # A subject with no observations has a row of zeros, which would read as density 1.
            if len(record.cells) == len(top.cells) and all(
                map(_is_zero, record.cells[subject + 1 :])
            ):
                file.skip(record.line)
            else:
                record.cells[-1] = _BARE_EXPONENT.sub("E", record.cells[-1])
                observed.append(record)
        batch, lines = layout.batch(observed, Wanted([objective], [subject], wanted.check_rows))
        return Cells(len(lines), [{0: batch[subject], 1: batch[objective]}], lines)

    return Grid(file, ["ID", "OBJ"], [True, True], load)


def _steps(text: str) -> list[_Step]:
    steps: list[_Step] = []
    for line, content in enumerate(text.split("\n"), start=1):
        if title := _TITLE.match(content[:500].rstrip()):
            steps.append(_Step(int(title[1]), title[2]))
        elif steps and (cells := _CELL.findall(content)):
            steps[-1].records.append(Record(line, cells))
    return steps


def _choose(name: str, steps: list[_Step], number: int | None) -> _Step:
    chosen = [step for step in steps if number in (None, step.number)]
    if len(chosen) == 1:
        return chosen[0]
    found = "; ".join(f"{step.number}, {quoted(step.method)}" for step in steps[:8]) or "none"
    if number is None:
        cause = f"{name} has {len(steps)} tables ({found}). Give the number of one in `table`."
    else:
        cause = f"{name} has {len(chosen)} tables numbered {number}. `table` needs one of: {found}."
    raise InvalidInputError(cause, file=name)


def _require_likelihoods(name: str, step: _Step) -> None:
    header = step.records[0].cells if step.records else [""]
    where = f"Table {step.number} of {name}"
    if header[-1] in ("SAEMOBJ", "MCMCOBJ"):
        cause = (
            f"{where} holds {header[-1]}, which is not a marginal likelihood. Add a step "
            "$ESTIMATION METHOD=IMP EONLY=1, and choose it with `table`."
        )
    elif "OPTIMALITY" in step.method.upper():
        cause = (
            f"{where} holds a design criterion, not a likelihood. Choose an estimation step "
            "with `table`."
        )
    elif header[-1] != "OBJ" or "ID" not in header:
        cause = f"{where} lacks the columns ID and OBJ. Send the run's .phi file."
    else:
        return
    raise InvalidInputError(cause, file=name)
