import datetime
import decimal
import pickle
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stackledger.readers import ReadOptions, Source, read_matrix
from tests.readers.uploads import LIMITS, arrow, npy, parquet, read, refusal, written, xlsx


@pytest.mark.parametrize("write", [arrow, parquet])
def test_typed_columns_become_numbers_and_labels(write):
    columns = {
        "id": [7.0, 8.0],
        "arm": pa.array(["a", None]).dictionary_encode(),
        "day": [datetime.date(2024, 1, 2)] * 2,
        "y": [True, False],
        " A ": pa.array([0.5, 0.25], pa.float32()),
        "B": [decimal.Decimal("0.1"), decimal.Decimal("0.7")],
    }
    table = read(write(columns), scale="prediction")
    assert (table.models, table.values.tolist()) == ((" A ", "B"), [[0.5, 0.1], [0.25, 0.7]])
    assert (table.ids["subjects"].to_list(), table.y.tolist()) == (["7", "8"], [1, 0])
    assert table.attributes["arm"].to_list() == ["a", ""]
    assert table.attributes["day"][0] == "2024-01-02"


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize("write", [arrow, parquet])
def test_a_missing_number_is_named(write, missing):
    assert "row 2 of scores.csv, column 'A'" in refusal(write({"A": [-1.5, missing]}))


def test_the_index_that_pandas_stores_is_the_id():
    frame = pd.DataFrame({"A": [-1.5, -2.5, -0.5]}, index=[4, 9, 2])
    table = read(written(frame.to_parquet))
    assert (table.models, table.ids["subjects"].to_list()) == (("A",), ["4", "9", "2"])


def test_columns_that_are_no_table_are_refused():
    assert "`ignore`" in refusal(arrow({"A": [-1.5], "draws": [[1, 2]]}))
    assert "duplicate" in refusal(arrow(pa.table([[-1.5], [-2.5]], names=["A", "A"])))


def test_npy_takes_its_header_from_models():
    content = npy(np.array([[7, 1.5, 2.5], [9, 3.5, 4.5]], dtype=">f4"))
    assert "`models`" in refusal(content)
    table = read(content, scale="prediction", models=("id", "y", "A"))
    assert (table.ids["subjects"].to_list(), table.y.tolist()) == (["7", "9"], [1.5, 3.5])
    assert (table.models, table.values.tolist()) == (("A",), [[2.5], [4.5]])


@pytest.mark.parametrize("content", [npy(np.array([{}, {}])), pickle.dumps(np.ones(2))])
def test_pickles_are_refused(content):
    assert "pickle" in refusal(content, models=("A",))


@pytest.mark.parametrize("method", ["write_ipc", "write_parquet", "write_csv", "npy"])
def test_a_file_on_disk_gives_an_array_that_outlives_it(method):
    values = np.random.default_rng(0).normal(size=(100_000, 3))
    with tempfile.SpooledTemporaryFile(max_size=1000) as file:
        frame = pl.DataFrame(values, schema=["A", "B", "C"])
        file.write(npy(values) if method == "npy" else written(getattr(frame, method)))
        options = ReadOptions("subject", "log_density", models=("A", "B", "C"))
        table = read_matrix([Source("upload", file)], options, LIMITS)
    table.values[:] *= 2
    assert np.array_equal(table.values, 2 * values)


def test_a_sheet_is_read_as_people_lay_it_out():
    rows = [
        [],
        [None, "Held-out scores"],
        [None, "id", "when", "A", "B"],
        [None, "007", datetime.datetime.fromisoformat("2024-01-02"), -0.123456789012345, "-Inf"],
        [],
        [None, 8, datetime.datetime.fromisoformat("2024-01-03"), -1.5e-12, " -2.5"],
    ]
    table = read({"book.xlsx": xlsx(Notes=[["Read me"]], Scores=rows)})
    assert table.values.tolist() == [[-0.123456789012345, -np.inf], [-1.5e-12, -2.5]]
    assert (table.ids["subjects"].to_list(), list(table.attributes)) == (["007", "8"], ["when"])
    assert table.locate(1) == "row 6 of sheet 'Scores' in book.xlsx"


def test_one_of_several_sheets_must_be_chosen():
    content = xlsx(Stacking=[["A"], [-1.5]], Test=[["A"], [-2.5]])
    assert "'Stacking', 'Test' with `sheet`" in refusal(content)
    assert read(content, sheet="test").values.tolist() == [[-2.5]]


@pytest.mark.parametrize("cell", [None, "#DIV/0!", True, datetime.date(2024, 1, 2)])
def test_a_cell_of_a_sheet_that_is_no_number_is_named(cell):
    message = refusal(xlsx(S=[["A", "B"], [-1.5, -2.5], [-1.5, cell]]))
    assert "row 3 of sheet 'S'" in message
    assert "column 'B'" in message


def test_numbers_stored_as_text_must_be_declared():
    content = parquet({"A": [-1.5], "B": ["-2.5"]})
    assert "stored as text" in refusal(content)
    assert read(content, models=("A", "B")).values.tolist() == [[-1.5, -2.5]]


def test_a_footer_that_contradicts_its_columns_is_refused():
    content = parquet({"A": [-1.5]})
    optional, required = b"\x25\x02\x18\x01A", b"\x25\x00\x18\x01A"
    assert optional in content
    assert "damaged" in refusal(content.replace(optional, required))
