import csv
import io
import random

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackledger.errors import InvalidInputError, LimitExceededError
from tests.readers.uploads import arrow, npy, parquet, phi, read, written, xlsx

NAMES = st.text("abXYéß模 ,;\"'|_1", max_size=6).map(lambda text: f"m{text}z")


@st.composite
def matrices(draw):
    models = draw(st.lists(NAMES, min_size=1, max_size=4, unique_by=str.casefold))
    ids = draw(st.lists(NAMES, min_size=1, max_size=5, unique=True))
    row = st.lists(st.floats(allow_nan=False), min_size=len(models), max_size=len(models))
    return models, ids, [draw(row) for _ in ids]


def assert_reads_back(content, models, ids, values):
    table = read(content, models=tuple(models))
    assert (table.models, table.ids["subjects"].to_list()) == (tuple(models), ids)
    assert table.values.tobytes() == np.array(values).tobytes()
    assert table.values.flags.f_contiguous


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    matrices(),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (",", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_text_round_trip(matrix, marks, encoding, line_end, quoting, long):
    models, ids, values = matrix
    cells = [[repr(value).replace(".", marks[1]) for value in row] for row in values]
    rows = [["id", *models], *([id_, *row] for id_, row in zip(ids, cells, strict=True))]
    if long:
        rows = [["id", "model", "lpd"]] + [
            [row[0], model, row[at + 1]] for at, model in enumerate(models) for row in rows[1:]
        ]
    text = io.StringIO()
    csv.writer(text, delimiter=marks[0], lineterminator=line_end, quoting=quoting).writerows(rows)
    assert_reads_back(text.getvalue().encode(encoding), *matrix)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(matrices())
def test_binary_round_trip(matrix):
    models, ids, values = matrix
    columns = {"id": ids, **dict(zip(models, np.array(values).T, strict=True))}
    for content in (
        arrow(columns, "zstd"),
        parquet(columns),
        written(pl.DataFrame(columns).write_ipc),
    ):
        assert_reads_back(content, *matrix)


def test_long_decimals_are_rounded_as_python_rounds_them():
    generator = random.Random(0)
    cells = [f"0.{generator.getrandbits(90)}e{generator.randint(-320, 300)}" for _ in range(2000)]
    cells += ["9007199254740993", "1.00000000000000011102230246251565404236316680908203126"]
    for padding in ("", " "):
        table = read("A\n" + "".join(f"{cell}{padding}\n" for cell in cells))
        assert table.values[:, 0].tolist() == [float(cell) for cell in cells]


COLUMNS = {"id": ["a", "b", "c"], "A": [-1.5, -2.5, -0.5], "B": [-3.5, -4.5, -0.25]}
SAMPLES = {
    "csv": (b'Title\n"",id,g,A,B\n1,a,"x,y",-1.5,-2e3\n2,b,z,-Inf,-0.5\n3,c,z,-1.25,-7.5\n', {}),
    "long": (b"id;model;lpd\r\n1;A;-1,5\r\n1;B;-2,5\r\n2;A;-0,5\r\n2;B;-1.234,5\r\n", {}),
    "utf-16": ("id\tA\né\t-1.5\nb\t-2.5\n".encode("utf-16"), {}),
    "phi": (phi([(1, 1.5), (2, 2.5)]).encode(), {"scale": "minus_two_log", "scheme": "kfold"}),
    "npy": (npy(np.full((3, 2), -1.5)), {"models": ("A", "B")}),
    "arrow": (written(pl.DataFrame(COLUMNS).write_ipc), {}),
    "arrow stream": (arrow(COLUMNS, "zstd", pa.ipc.new_stream), {}),
    "parquet": (parquet(COLUMNS), {}),
    "xlsx": (xlsx(S=[list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]), {}),
}


def damaged(content, generator):
    data = bytearray(content)
    for _ in range(generator.randint(1, 4)):
        at = generator.randrange(len(data) + 1)
        mark = generator.choice([*b'\0\xff\x7f\n\r",; .-#1', generator.randrange(256)])
        removed, added = generator.choice([(1, 1), (1, 1), (1, 1), (0, 1), (1, 0), (20, 0)])
        data[at : at + removed] = [mark] * added
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes_give_a_table_or_a_refusal(name):
    content, options = SAMPLES[name]
    generator = random.Random(name)
    refused = 0
    for _ in range(150):
        try:
            table = read(damaged(content, generator), **options)
        except (InvalidInputError, LimitExceededError):
            refused += 1
        else:
            assert table.values.size
            assert not np.isnan(table.values).any()
    assert refused
