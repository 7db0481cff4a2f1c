import dataclasses
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from stackledger.errors import LimitExceededError
from tests.readers.uploads import LIMITS, arrow, npy, parquet, read, written, xlsx

COLUMNS = {"A": [-1.5, -2.5, -0.5], "B": [-3.5, -4.5, -0.5]}
SIX_CELLS = {
    "csv": "A,B\n-1.5,-3.5\n-2.5,-4.5\n-0.5,-0.5\n",
    "long": "id,model,lpd\n" + "".join(f"{i},{m},-1.5\n" for i in range(3) for m in "AB"),
    "folds": {"1": "A,B\n-1.5,-3.5\n-2.5,-4.5\n", "2": "A,B\n-0.5,-0.5\n"},
    "joined": {m: f"id,{m}\n1,-1.5\n2,-2.5\n3,-0.5\n" for m in "AB"},
    "arrow": arrow(COLUMNS),
    "parquet": parquet(COLUMNS),
    "npy": npy(np.full((3, 2), -1.5)),
    "xlsx": xlsx(S=[["A", "B"], *zip(*COLUMNS.values(), strict=True)]),
}


def limit_passed(content, options=None, **limits):
    with pytest.raises(LimitExceededError) as caught:
        read(content, dataclasses.replace(LIMITS, **limits), **(options or {}))
    return caught.value.facts["limit"]


@pytest.mark.parametrize("content", SIX_CELLS.values(), ids=SIX_CELLS)
def test_limits_on_cells_and_models_are_exact(content):
    options = {"models": ("A", "B")}
    exact = dataclasses.replace(LIMITS, max_cells=6, max_models=2)
    assert read(content, exact, **options).values.shape == (3, 2)
    assert limit_passed(content, options, max_cells=5) == "max_cells"
    assert limit_passed(content, options, max_models=1) == "max_models"


def padded_workbook(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2_000_000)


def sparse_workbook(file):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file)


ZEROS = {"A": np.zeros(250_000)}
REPEATED_TEXT = {
    "id": pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 10_000]),
    "A": np.zeros(1000),
}
SMALL_FILES_OF_LARGE_DATA = {
    "arrow": arrow(ZEROS, "zstd"),
    "arrow stream": arrow(ZEROS, "lz4", pa.ipc.new_stream),
    "arrow text": arrow(REPEATED_TEXT),
    "parquet": parquet(ZEROS, use_dictionary=False),
    "parquet runs": parquet(ZEROS),
    "parquet text": parquet(REPEATED_TEXT),
    "xlsx": written(padded_workbook),
    "xlsx text": xlsx(S=[["id", "A"], *[["x" * 10_000, -1.5]] * 200]),
    "xlsx corners": written(sparse_workbook),
}


@pytest.mark.parametrize("name", SMALL_FILES_OF_LARGE_DATA)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(name):
    content = SMALL_FILES_OF_LARGE_DATA[name]
    assert len(content) < 10**6
    assert limit_passed(content, max_decompressed_bytes=10**6) == "max_decompressed_bytes"


def test_an_npy_header_is_not_trusted_with_an_allocation():
    content = npy(np.zeros((1, 1))).replace(b"(1, 1), }" + b" " * 12, b"(1000000000000, 1), }")
    assert limit_passed(content) == "max_cells"


def test_an_endless_line_is_not_split_into_cells():
    assert limit_passed("A,B\n" + "-1.5,-2.5\n" * 20_000 + "1," * 300_000) == "max_models"
