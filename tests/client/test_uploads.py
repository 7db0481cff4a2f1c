import gzip
import io
import tracemalloc
from datetime import date

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stackledger.client import InvalidInputError, NoIdsWarning
from stackledger.client.uploads import arrow, open_form
from tests.harness import names, scores

DECLARED = {"role": "stacking", "unit": "subject", "scale": "log_density"}
MODELS = ["modèle", "模型", "a,b", 'say "c"']
IDS = [f"s{row}" for row in range(30)]
VALUES = scores(0)
VALUES[3, 1] = -np.inf
COLUMNS = dict(zip(MODELS, VALUES.T, strict=True))
FRAME = pd.DataFrame({"subject": IDS, **COLUMNS})
NAMED = {"models": MODELS, "subjects": IDS}

SOURCES = {
    "array": (VALUES, NAMED),
    "column-major array": (np.asfortranarray(VALUES), NAMED),
    "strided array": (np.repeat(VALUES, 2, axis=0)[::2], NAMED),
    "big-endian array": (VALUES.astype(">f8"), NAMED),
    "lists": (VALUES.tolist(), NAMED),
    "dict": (COLUMNS, {"subjects": np.array(IDS)}),
    "pandas": (FRAME, {}),
    "pandas index": (pd.DataFrame(COLUMNS, index=IDS), {}),
    "pandas categories": (FRAME.astype({"subject": "category"}), {}),
    "pandas long": (FRAME.melt("subject", var_name="model"), {}),
    "polars": (pl.DataFrame({"who": IDS, **COLUMNS}), {"subjects": "who"}),
    "arrow": (pa.table({"subject": IDS, **COLUMNS}), {}),
    "text file": (io.StringIO(FRAME.to_csv(index=False)), {}),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_arrives_exactly(client, source):
    data, options = SOURCES[source]
    stored = client.download(client.upload(data, **DECLARED, **options))
    assert (stored.models, stored.subjects) == (MODELS, IDS)
    np.testing.assert_array_equal(stored.values, VALUES)


def test_files_are_joined(client, tmp_path):
    FRAME.iloc[:, :3].to_csv(tmp_path / "first é.csv", index=False)
    FRAME.iloc[::-1, [0, 3, 4]].to_parquet(tmp_path / "second.parquet", index=False)
    joined = client.upload(sorted(tmp_path.iterdir()), **DECLARED)
    np.testing.assert_array_equal(client.download(joined).values, VALUES)


def test_an_open_file_is_sent_from_where_it_stands(client, tmp_path):
    (path := tmp_path / "scores").write_bytes(b"\x80\x04\n" + FRAME.to_csv(index=False).encode())
    with path.open("rb") as file:
        file.readline()
        np.testing.assert_array_equal(
            client.download(client.upload(file, **DECLARED)).values, VALUES
        )


def test_a_file_that_unpacks_as_it_is_read_arrives_whole(client, tmp_path):
    FRAME.to_csv(path := tmp_path / "scores.csv.gz", index=False)
    with gzip.open(path) as file:
        np.testing.assert_array_equal(
            client.download(client.upload(file, **DECLARED)).values, VALUES
        )


def test_a_file_that_changes_while_it_is_sent_is_refused(client, tmp_path):
    class Shrinking(io.BufferedReader):
        def read(self, size=-1):
            path.write_text("A\n")
            return super().read(size)

    FRAME.to_csv(path := tmp_path / "scores.csv")
    with Shrinking(io.FileIO(path)) as file, pytest.raises(InvalidInputError, match="changed"):
        client.upload(file, **DECLARED)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_of_several_batches_arrives_exactly(client, monkeypatch, dtype):
    monkeypatch.setattr(arrow, "_BATCH_CELLS", 1)
    values = scores(1, 5000).astype(dtype)
    matrix = client.upload(values, **DECLARED, models=MODELS, subjects=range(7, 5007))
    np.testing.assert_array_equal(client.download(matrix).values, values)


def test_an_array_is_never_copied_whole():
    values = np.ones((200_000, 50))
    tracemalloc.start()
    with open_form(values, {**DECLARED, "models": names(50)}) as form:
        request = httpx.Request("POST", "/", **form)
        size = sum(map(len, request.stream))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == int(request.headers["Content-Length"]) > values.nbytes
    assert peak < values.nbytes / 3


def test_columns_given_beside_the_values(client):
    y, weights, arms = np.arange(30.0), np.linspace(1, 2, 30), ["low", "high"] * 15
    matrix = client.upload(
        scores(2),
        **DECLARED | {"scale": "prediction"},
        **NAMED,
        y=y,
        row_weights=weights,
        attributes={"arm": arms},
    )
    stored = client.download(matrix)
    assert (stored.y, stored.row_weights) == (y.tolist(), weights.tolist())
    assert stored.attributes == {"arm": arms}


def test_offsets_are_added_to_their_model(client):
    matrix = client.upload(VALUES, **DECLARED, **NAMED, offsets={MODELS[0]: np.full(30, 2.0)})
    np.testing.assert_allclose(client.download(matrix).values, VALUES + np.array([2, 0, 0, 0]))


@pytest.mark.parametrize("tags", [["a"], ["a", "k=v"], ["[2024]"], ["{draft}"], ["{}", "7"]])
def test_a_form_takes_plain_tags_in_repeated_fields(client, tags):
    form = {
        "data": DECLARED | {"tags": tags, "project": client.project},
        "files": {"file": FRAME.to_csv(index=False)},
    }
    response = client._transport.send("POST", "/v1/matrices/files", repeatable=True, **form)
    assert response.json()["tags"] == tags


@pytest.mark.parametrize(
    "table", [pd.DataFrame, pl.DataFrame, pa.table, lambda ids: np.c_[ids["id"]]]
)
@pytest.mark.parametrize("ids", [["s1", "s2"], [7, 8], [date(2026, 1, 5), date(2026, 1, 6)]])
def test_trained_on_takes_the_values_of_a_single_column(table, ids):
    with open_form(FRAME, DECLARED | {"trained_on": table({"id": ids})}) as form:
        _, file = dict(form["files"])["trained_on_file"]
        assert file.read().decode().splitlines() == [str(each) for each in ids]


def test_row_numbers_are_no_ids(client):
    with pytest.warns(NoIdsWarning, match="subjects"):
        matrix = client.upload(pd.DataFrame(COLUMNS).sample(frac=1, random_state=0), **DECLARED)
    assert matrix.ids == []


def test_a_dry_run_stores_nothing(client):
    assert client.upload(FRAME, **DECLARED, dry_run=True).models == MODELS
    assert list(client.matrices()) == []


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (VALUES, {}, "no column names"),
        (VALUES.T, NAMED, "a row per unit"),
        (VALUES, NAMED | {"subjects": IDS[1:]}, "29 values for 30 rows"),
        (VALUES, NAMED | {"subjects": [np.nan, *range(29)]}, "subjects"),
        (VALUES.astype(complex), NAMED, "real numbers"),
        (np.ma.masked_less(VALUES, -3), NAMED, "modèle|模型"),
        (FRAME, {"row_weights": pd.Series(1.0, FRAME.index[::-1])}, "another order"),
        (FRAME, {"cohrot": "a"}, "cohrot"),
        (FRAME, {"tags": {"fold": 1}}, "tags"),
        (FRAME, {"trained_on": FRAME}, "one column of ids"),
        (FRAME, {"trained_on": VALUES}, "one column of ids"),
        (FRAME, {"scale": None}, "`scale` is required"),
        ("no such file.csv", {}, "Cannot read"),
        (io.BytesIO(b"A\n-1\n"), {"subjects": ["s1"]}, "beside a file"),
    ],
)
def test_bad_input_is_named(client, data, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        client.upload(data, **DECLARED | options)
