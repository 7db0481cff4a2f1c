"""Quantiles, normals and draws give one matrix however they are written, with gaps or without."""

import numpy as np
import pandas as pd
import pytest

from tests.classes.test_uploads import csv
from tests.distributions.cases import LEVELS, MODELS, declared, with_gaps
from tests.harness import npy, ok, refused
from tests.reference import DATA, needs_reference_data

PARTS = {"quantiles": LEVELS, "normal": ["mean", "sd"], "draws": range(1, 21)}
PART_COLUMNS = {"quantiles": "quantile_level", "normal": "parameter", "draws": "draw"}


def long_form(fields):
    """A row for each number that is there."""
    scale = fields["scale"]
    rows = [
        (unit, y, model, part, number)
        for unit, y, cells in zip(
            fields["observations"], fields["y"], fields["values"], strict=True
        )
        for model, cell in zip(MODELS, cells, strict=True)
        for part, number in zip(PARTS.get(scale, [""]), np.atleast_1d(cell), strict=False)
        if cell is not None
    ]
    return pd.DataFrame(
        rows, columns=["id", "y", "model", PART_COLUMNS.get(scale, "part"), "value"]
    )


def files_of(fields, layout):
    long = long_form(fields)
    part = long.columns[3]
    if layout == "long":
        return [csv(long.drop(columns="part", errors="ignore"))]
    if layout == "wide":
        named = long.assign(name=(long.model + ":" + long[part].astype(str)).str.rstrip(":"))
        wide = named.pivot_table("value", ["id", "y"], "name", "first", sort=False)
        return [csv(wide.reset_index(), na_rep="NA")]
    tables = {
        m: own.pivot_table("value", ["id", "y"], part, "first", sort=False)
        for m, own in long.groupby("model")
    }
    return [csv(tables[m].rename(columns={"": m}).reset_index(), f"{m}.csv") for m in MODELS]


@pytest.mark.parametrize("has_gaps", [False, True], ids=["whole", "gaps"])
@pytest.mark.parametrize("layout", ["wide", "long", "a file for each model"])
@pytest.mark.parametrize("scale", [*PARTS, "prediction"])
def test_every_layout_is_the_same_matrix(api, scale, layout, has_gaps):
    fields = declared(scale, 1, 12)
    fields = with_gaps(fields)[0] if has_gaps else fields
    stored, files = api.upload(**fields), files_of(fields, layout)
    said = {"unit": "observation", "scale": scale}
    if has_gaps:
        assert "`missing`" in refused(api.try_upload_files(*files, **said), 422)["detail"]
        said["missing"] = "allow"
    assert ok(api.try_upload_files(*files, **said), 200)["id"] == stored["id"]


def test_levels_may_come_in_any_order_and_spelling(api):
    fields = declared("quantiles", 1, 12)
    stored = api.upload(**fields)
    assert stored["levels"] == LEVELS
    backward = {"values": fields["values"][..., ::-1], "levels": [1 - level for level in LEVELS]}
    assert ok(api.try_upload(**fields | backward), 200)["id"] == stored["id"]
    said = {"unit": "observation", "scale": "quantiles"}
    for spell in ("q{}".format, "{:.3f}".format, "{:.0%}".format):
        long = long_form(fields).assign(
            quantile_level=lambda t, spell=spell: t.quantile_level.map(spell)
        )
        assert ok(api.try_upload_files(csv(long), **said), 200)["id"] == stored["id"]
    rows = csv(pd.DataFrame({"id": fields["observations"], "y": fields["y"]}))
    array = {"models": MODELS, "levels": LEVELS, "combine": "join"}
    assert (
        ok(api.try_upload_files(npy(fields["values"]), rows, **said, **array), 200)["id"]
        == stored["id"]
    )


def test_models_may_differ_in_their_number_of_draws(api):
    fields = declared("draws", 1, 12)
    values = [[cells[0][:5], *cells[1:]] for cells in fields["values"].tolist()]
    stored = api.upload(**fields | {"values": values})
    files = files_of(fields | {"values": values}, "wide")
    assert (
        ok(api.try_upload_files(*files, unit="observation", scale="draws"), 200)["id"]
        == stored["id"]
    )
    downloaded = ok(api.get(f"/v1/matrices/{stored['id']}/values"))["values"]
    assert downloaded[3][0] == values[3][0] + [None] * 15


def with_cell(scale, cell):
    fields = declared(scale, 1, 12)
    values = fields["values"].tolist()
    values[4][1] = cell
    return fields | {"values": values}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (with_cell("quantiles", [1, 2, 4, 3, 5]), "row 5, column 'high', level '0.75' is below"),
        (with_cell("quantiles", [1, 2, 3]), "row 5, column 'high' must be a list with a number"),
        (with_cell("quantiles", None), "`missing`"),
        (
            with_cell("quantiles", [1, None, 3, 4, 5]) | {"missing": "allow"},
            "level '0.25' is missing",
        ),
        (with_cell("normal", [1, 0]), "row 5, column 'high', parameter 'sd' is zero or less"),
        (with_cell("draws", [1, None, 2]), "row 5, column 'high', draw '2' is missing"),
        (with_cell("draws", [None]), "row 5, column 'high' has no numbers"),
        (with_cell("prediction", None), "row 5, column 'high' is empty"),
        (declared("quantiles", 1) | {"levels": LEVELS[:4]}, "5 numbers, and `levels` has 4"),
        (declared("quantiles", 1) | {"levels": [5, 25, 50, 75, 95]}, "between 0 and 1"),
        (
            declared("quantiles", 1) | {"scale": "normal", "levels": []},
            "a mean and then a standard",
        ),
        (declared("prediction", 1) | {"scale": "draws"}, "a number for each draw"),
        (declared("normal", 1) | {"levels": LEVELS}, "`levels` is for scale=quantiles"),
        ({"values": [[None, None], [-1, -2]], "missing": "allow"}, "row 1 has no forecast of any"),
        ({"values": [[-1, None], [-1, None]], "missing": "allow"}, "'m1' has no forecast at all"),
    ],
)
def test_a_fault_is_named(api, fields, words):
    assert words in refused(api.try_upload(**fields), 422)["detail"]


def test_a_file_with_unequal_levels_or_a_variance_is_refused(api):
    long = long_form(declared("quantiles", 1, 12)).query(
        "model != 'wide' or quantile_level != 0.25"
    )
    said = {"unit": "observation", "missing": "allow"}
    problem = refused(api.try_upload_files(csv(long), scale="quantiles", **said), 422)
    assert "'wide:0.25'" in problem["detail"]
    long = long_form(declared("normal", 1, 12)).replace("sd", "variance")
    assert (
        "not a variance"
        in refused(api.try_upload_files(csv(long), scale="normal", **said), 422)["detail"]
    )


def test_limits_count_every_number(deployment):
    api = deployment.app(max_cells=700)
    assert api.try_upload(**declared("quantiles", 1, 46)).is_success
    fields = declared("quantiles", 1, 47)
    assert "700 cells" in refused(api.try_upload(**fields), 413)["detail"]
    for layout in ("wide", "long"):
        refused(
            api.try_upload_files(*files_of(fields, layout), unit="observation", scale="quantiles"),
            413,
        )


def test_too_many_draws_are_refused(api):
    problem = refused(api.try_upload([[[0.5] * 20_001]], scale="draws", y=[1]), 413)
    assert "20,000 draws" in problem["detail"]


@pytest.mark.parametrize("scale", [*PARTS, "prediction", "log_density"])
def test_test_rows_with_gaps_are_found_without_ids(api, scale):
    fields, _ = with_gaps(declared(scale, 2) | {"observations": None})
    test = api.upload(role="test", **fields)
    some = np.random.default_rng(0).permutation(60)[:25]
    part = {
        field: [fields[field][row] for row in some] for field in ("values", "y") if field in fields
    }
    matrix = api.upload(**fields | part)
    assert [(o["matrix_id"], o["n_units"]) for o in matrix["overlaps"]] == [(test["id"], 25)]
    assert api.upload(**with_gaps(declared(scale, 3) | {"observations": None})[0])["overlaps"] == []


def test_the_medians_of_a_test_set_are_found_among_predictions(api):
    api.upload(role="test", **declared("quantiles", 2) | {"observations": None})
    matrix = api.upload(**declared("prediction", 2) | {"observations": None})
    refused(api.try_fit(matrix), 409, "would-spend-test-set")


def hub_file(model, rows):
    header = (
        "reference_date,target,horizon,target_end_date,location,output_type,output_type_id,value\n"
    )
    body = "".join(
        f"2026-01-03,hosp,{horizon},2026-01-{3 + 7 * horizon:02},{place},quantile,{level},{value}\n"
        for place, horizon, values in rows
        for level, value in zip(("0.25", "0.750"), values, strict=True)
    )
    others = (
        "2026-01-03,trend,0,2026-01-03,01,pmf,rise,0.4\n2026-01-03,peak,NA,NA,01,quantile,0.5,9\n"
    )
    return f"2026-01-03-{model}.csv", (header + body + others).encode()


def test_a_hubs_files_are_read_as_published(api):
    files = [
        hub_file("A-one", [("01", 0, (1, 2)), ("US", 0, (30, 40)), ("01", 1, (2, 3))]),
        hub_file("B-two", [("01", 0, (3, 4))]),
        ("target.csv", b'date,location,name,value\n2026-01-03,"01",Al,2\n2026-01-03,"US",US,35\n'),
    ]
    matrix = api.upload_files(*files, unit="observation", scale="quantiles", missing="allow")
    assert "1 forecasts have no outcome yet" in matrix["reading"]["notes"][-1]
    got = ok(api.get(f"/v1/matrices/{matrix['id']}/values"))
    assert (got["models"], got["levels"], got["y"]) == (["A-one", "B-two"], [0.25, 0.75], [2, 35])
    assert got["values"] == [[[1, 2], [3, 4]], [[30, 40], [None, None]]]
    assert (got["subjects"], got["origins"]) == (["01", "US"], ["2026-01-03"] * 2)


@needs_reference_data
def test_the_real_hub_is_read(api):
    files = sorted((DATA / "flusight/hub").rglob("*.csv"))
    matrix = api.upload_files(*files, unit="observation", scale="quantiles", missing="allow")
    got = ok(api.get(f"/v1/matrices/{matrix['id']}/values"))
    assert (len(got["models"]), len(got["levels"])) == (4, 23)
    assert (got["subjects"][0], got["targets"][0], got["values"][0][0][0]) == (
        "01",
        "2024-12-14",
        113,
    )


def test_levels_saved_in_single_precision_are_the_same_levels(api):
    fields = declared("quantiles", 0) | {"levels": np.float32(LEVELS).astype(float)}
    assert api.upload(**fields)["levels"] == LEVELS
