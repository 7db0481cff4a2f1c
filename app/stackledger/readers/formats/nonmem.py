"""NONMEM's files: .phi, with each subject's objective value by estimation step, and $TABLE."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from stackledger.errors import InvalidInputError
from stackledger.readers.formats.text import Text, decode
from stackledger.readers.formats.text_rows import Layout, Record
from stackledger.readers.grid import Batch, Cells, Grid, Wanted, place
from stackledger.readers.options import ReadOptions
from stackledger.readers.table import FileReading
from stackledger.readers.wording import quoted
from stackledger.schemas.column_names import folded
from stackledger.stacking.arrays import Indices

_TITLE = re.compile(r"\s*TABLE NO\.\s*([0-9]{1,9})\s*:?\s*(.*?)(: Problem=.*)?$")
_is_zero = re.compile(r"[-+]?0*\.?0*([eE][-+]?[0-9]+)?").fullmatch
# Fortran drops the E of an exponent of three digits.
_BARE_EXPONENT = re.compile(r"(?<=[0-9])(?=[-+][0-9]{3}$)")
# Commas inside brackets, as in ETC(1,1), are part of a name.
_CELL = re.compile(r'(?:\([0-9,]*\)|[^\s,"])+')
# Without ONEHEADER, $TABLE repeats its title and its header after so many rows.
_PAGE = 900
_NOT_MARGINAL = ("SAEMOBJ", "MCMCOBJ")


@dataclass
class _Step:
    number: int
    method: str
    records: list[Record] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return self.records[0].cells if self.records else [""]

    @property
    def fault(self) -> str | None:
        if self.header[-1] in _NOT_MARGINAL:
            return (
                f"holds {self.header[-1]}, which is not a marginal likelihood. Add a step "
                "$ESTIMATION METHOD=IMP EONLY=1, and choose it with `table`."
            )
        if "OPTIMALITY" in self.method.upper():
            return "holds a design criterion, not a likelihood. Choose another step with `table`."
        if "ID" not in self.header or (self.method and self.header[-1] != "OBJ"):
            return "lacks the columns ID and OBJ. Send the run's .phi file, or a $TABLE with ID."
        return None


def is_nonmem(text: Text) -> bool:
    return text.head.lstrip().startswith("TABLE NO.")


def open_nonmem(text: Text, options: ReadOptions) -> Grid:
    text.file.seek(0)
    steps = _steps(decode(text.name, text.file.read())[0])
    step = _choose(text.name, steps, next(iter(options.table), None))
    if step.fault:
        raise InvalidInputError(f"Table {step.number} of {text.name} {step.fault}", file=text.name)
    top = step.records[0]
    file = FileReading(text.name, "nonmem", text.encoding, table=step.number, header_line=top.line)
    file.method = step.method or None
    rows = [record for record in step.records if record.cells != top.cells]
    layout = Layout(file, top.cells, top.line + 1, rows)
    objective = next((name for name in ("OBJ", "OBJI") if name in top.cells), None)
    if objective and (step.method or options.scale == "minus_two_log"):
        return _objectives(layout, objective)
    return _records(layout, options)


def _objectives(layout: Layout, name: str) -> Grid:
    """A row for each individual. SUBJECT_NO restarts in every file, so it identifies nobody."""
    subject, objective = layout.header.index("ID"), layout.header.index(name)

    def load(wanted: Wanted) -> Cells:
        wanted.check_rows(len(layout.sample))
        observed = []
        for record in (record for record, is_first in _individuals(layout) if is_first):
            # A subject with no observations has zeros, which would read as density 1.
            cells = record.cells[subject + 1 :] if name == "OBJ" else record.cells[objective:][:1]
            if len(record.cells) == len(layout.header) and all(map(_is_zero, cells)):
                layout.file.skip(record.line)
            else:
                observed.append(record)
        batch, lines = _batch(layout, observed, Wanted([objective], [subject], wanted.check_rows))
        return Cells(len(lines), [{0: batch[subject], 1: batch[objective]}], lines)

    return Grid(layout.file, ["ID", name], [True, True], load)


def _batch(layout: Layout, records: list[Record], wanted: Wanted) -> tuple[Batch, Indices]:
    """Only the numbers that are read are respelled: a .phi file has hundreds of others."""
    for record in records:
        for at in wanted.numbers if len(record.cells) == len(layout.header) else ():
            record.cells[at] = _BARE_EXPONENT.sub("E", record.cells[at])
    return layout.batch(records, wanted)


def _individuals(layout: Layout) -> Iterator[tuple[Record, bool]]:
    """Each record, and whether it is an individual's first. NONMEM starts a new one whenever ID
    changes, so an ID that comes again is someone else."""
    subject, seen, last = layout.header.index("ID"), Counter[str](), None
    for record in layout.sample:
        if len(record.cells) != len(layout.header):
            yield record, True
            continue
        name = _plain(record.cells[subject])
        if "E" in record.cells[subject] and len(name) >= record.cells[subject].index("E"):
            raise InvalidInputError(
                f"In {place(layout.file, record.line)}, the ID has been rounded. Write the table "
                "with IDFORMAT=I, or a wider FORMAT.",
                file=layout.file.name,
            )
        is_first, last = name != last or bool(layout.file.method), name
        seen[name] += is_first
        record.cells[subject] = name if seen[name] == 1 else f"{name}#{seen[name]}"
        yield record, is_first


def _plain(number: str) -> str:
    """$TABLE writes 7 as 7.0000E+00."""
    try:
        return repr(float(number)).removesuffix(".0") if "E" in number.upper() else number
    except ValueError:
        return number


def _records(layout: Layout, options: ReadOptions) -> Grid:
    """A $TABLE's rows, less doses and other records without an observation."""
    file, header = layout.file, layout.header
    if not (options.models or options.value_column):
        raise InvalidInputError(
            f"{file.name} is a $TABLE file, whose columns may be anything. Name those of the "
            "models in `models` or `value_column`.",
            file=file.name,
        )
    file.format = "nonmem_table"
    flags = [at for at, name in enumerate(header) if folded(name) in ("mdv", "evid")]

    def load(wanted: Wanted) -> Cells:
        wanted.check_rows(len(layout.sample))
        observed = []
        for record, _ in _individuals(layout):
            if len(record.cells) == len(header):
                if not all(_is_zero(record.cells[at]) for at in flags):
                    file.skip(record.line)
                    continue
                for at in wanted.labels:
                    record.cells[at] = _plain(record.cells[at])
            observed.append(record)
        batch, lines = _batch(layout, observed, wanted)
        return Cells(len(lines), [batch], lines)

    return Grid(file, header, [True] * len(header), load)


def _steps(text: str) -> list[_Step]:
    steps: list[_Step] = []
    for line, content in enumerate(text.split("\n"), start=1):
        if title := _TITLE.match(content[:500].rstrip()):
            step, last = _Step(int(title[1]), title[2]), steps[-1] if steps else None
            is_page = last and not last.method and last.number == step.number
            if not (last and is_page and len(last.records) % (_PAGE + 1) == 0):
                steps.append(step)
        elif steps and (cells := _CELL.findall(content)):
            steps[-1].records.append(Record(line, cells))
    return steps


def _choose(name: str, steps: list[_Step], number: int | None) -> _Step:
    chosen = [step for step in steps if number in (None, step.number)]
    chosen = [step for step in chosen if not step.fault] or chosen[-1:]
    if len(chosen) == 1:
        return chosen[0]
    found = "; ".join(f"{step.number}, {quoted(step.method)}" for step in steps[:8]) or "none"
    if number is None:
        cause = f"{name} has {len(steps)} tables ({found}). Give the number of one in `table`."
    else:
        cause = f"{name} has {len(chosen)} tables numbered {number}. `table` needs one of: {found}."
    raise InvalidInputError(cause, file=name)
