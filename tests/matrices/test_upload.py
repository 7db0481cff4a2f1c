import json

import numpy as np
import pytest
from pytest import approx

from tests.harness import jsonable, ok, refused, scores

GOOD = {
    "role": "stacking",
    "unit": "subject",
    "scale": "log_density",
    "models": ["A", "B"],
    "values": [[-1, -2], [-3, -4]],
}
NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"values": [[-1, -2], [-3, NAN]]}, ["row 2", "'B'", "NaN"]),
        ({"values": [[-1, None], [-3, -4]]}, ["row 1", "'B'", "empty"]),
        ({"values": [[-1, -2], [True, -4]]}, ["row 2", "'A'"]),
        ({"values": [[-1, -2], ["-3", -4]]}, ["row 2", "'A'"]),
        ({"values": [[-1, -2], [[-3], -4]]}, ["row 2", "'A'"]),
        ({"values": [[-1, -2], [-(10**400), -4]]}, ["row 2", "'A'", "too large"]),
        ({"values": [[-1, "Infinity"], [-3, -4]]}, ["row 1", "'B'", "+inf"]),
        ({"values": [[-1, INF], [-3, -4]]}, ["row 1", "'B'", "+inf"]),
        ({"scale": "density", "values": [[1, 2], [-3, 4]]}, ["row 2", "'A'", "negative"]),
        ({"scale": "minus_two_log", "values": [[1, -INF]]}, ["row 1", "'B'", "-inf"]),
        ({"values": [[-1, -2], [-3]]}, ["row 2", "1 values"]),
        ({"values": [[-1, -2], [-INF, "-Infinity"]]}, ["row 2", "every model"]),
        ({"scale": "density", "values": [[0, 0]]}, ["row 1", "every model"]),
        ({"values": []}, ["no rows"]),
        ({"models": ["A", "A"]}, ["'A'", "duplicate"]),
        ({"models": ["A", " "]}, ["column 2"]),
        ({"subjects": ["7", 7.0]}, ["row 1", "row 2", "aggregate=sum"]),
        ({"subjects": ["a", ""]}, ["row 2", "empty"]),
        ({"subjects": ["a", None]}, ["row 2"]),
        ({"subjects": ["a", "b\0"]}, ["row 2", "NUL"]),
        ({"subjects": ["a"]}, ["subjects", "2 rows"]),
        ({"unit": "observation", "observations": [1, 1]}, ["Duplicate", "row 2"]),
        ({"row_weights": [1, -1]}, ["row 2", "negative"]),
        ({"row_weights": [0, 0]}, ["all zero"]),
        ({"offsets": {"C": [0, 0]}}, ["'C'"]),
        ({"offsets": {"A": [0, INF]}}, ["row 2", "'A'"]),
        ({"aggregate": "sum"}, ["subjects"]),
        ({"aggregate": "sum", "subjects": [1, 1], "row_weights": [1, 2]}, ["row 2", "differ"]),
        ({"scale": "prediction"}, ["y"]),
        ({"scheme": "in_sample"}, ["in_sample", "overfits"]),
        ({"kohort": "x"}, ["kohort", "unknown field"]),
        ({"cohorts": ["x", "y"], "cohort": "x"}, ["not both"]),
        ({"subjects": [1, 1], "cohorts": ["x", "X"]}, ["Duplicate", "cohort"]),
        ({"targets": ["2026-01-05", "5/1/2026"]}, ["row 2", "year first"]),
        ({"targets": ["2026-02-30", "2026-03-01"]}, ["row 1", "year first"]),
        ({"origins": [1, "2026-01-05"]}, ["row 2", "origins"]),
        ({"aggregate": "sum", "subjects": [1, 1], "targets": [1, 2]}, ["no single"]),
        ({"trained_on": [1]}, ["trained_on", "subjects"]),
        ({"challenges": {"budget": 2, "wins": 1}}, ["role=test"]),
        ({"role": "test", "challenges": {"budget": 2, "wins": 3}}, ["wins cannot exceed"]),
        ({"role": None}, ["role", "stacking"]),
    ],
)
def test_bad_input_names_its_place_and_stores_nothing(api, change, words):
    body = json.dumps(api.scoped(**GOOD | change))
    response = api.send("POST", "/v1/matrices", {"content-type": "application/json"}, content=body)
    detail = refused(response, 422, "invalid-input")["detail"]
    assert [word for word in words if word not in detail] == []
    assert api.items("/v1/matrices") == []
    assert api.verification()["n_entries"] == 1


def test_a_bad_cell_in_a_file_is_named_by_its_line(api):
    response = api.try_upload_files(("s.csv", b"subject,A,B\na,-1.5,-2.5\nb,-0.5,inf\n"))
    assert "line 3" in refused(response, 422)["detail"]
    refused(api.try_upload_files(("s.csv", b"A\n-1.5\n"), colour="red"), 422)


def test_one_model_and_one_row_are_valid(api):
    assert api.fit(api.upload([[-1.5], [-2.5]]))["weights"] == {"m0": 1}
    assert api.fit(api.upload([[-1.5, -0.5]]))["weights"] == {"m0": 0, "m1": 1}


def test_json_and_a_file_of_the_same_content_are_one_matrix(api):
    first = api.upload([[-1.25, -np.inf], [-0.5, -3]], subjects=["é", 2], name="first")
    csv = ("any.csv", "Subject,m0,m1\né,-1.25,-Inf\n2,-0.5,-3\n".encode())
    repeat = api.try_upload_files(csv, name="second", provenance='{"run": 2}')
    assert ok(repeat, 200) == first
    entry = api.items("/v1/ledger", action="matrix.repeated")[0]
    assert entry["details"]["provenance"] == {"run": 2}
    ok(api.try_upload_files(csv, unit="observation"), 201)


@pytest.mark.parametrize(
    ("scale", "convert"), [("density", np.exp), ("minus_two_log", lambda values: -2 * values)]
)
def test_every_scale_gives_the_same_fit_and_comes_back_as_sent(api, scale, convert):
    values = scores(1)
    values[0, 0] = -np.inf
    matrix = api.upload(convert(values), scale=scale)
    fit, reference = api.fit(matrix), api.fit(api.upload(values))
    assert fit["weights"] == approx(reference["weights"], abs=1e-8)
    assert fit["objective"] == approx(reference["objective"])
    assert ok(api.get(f"/v1/matrices/{matrix['id']}/values"))["values"] == jsonable(convert(values))


def test_offsets_are_added_to_log_densities_before_subjects_are_summed(api):
    matrix = api.upload(
        [[2, 4], [6, 8], [10, 12]],
        scale="minus_two_log",
        subjects=["b", "a", "b"],
        aggregate="sum",
        offsets={"m1": [0.5, 0.25, 1]},
        attributes={"site": ["x", "y", "x"], "visit": [1, 1, 2]},
    )
    stored = ok(api.get(f"/v1/matrices/{matrix['id']}/values"))
    assert (stored["scale"], stored["values"]) == ("log_density", [[-6, -6.5], [-3, -3.75]])
    assert (stored["subjects"], stored["attributes"]) == (["b", "a"], {"site": ["x", "y"]})
    assert "'visit'" in matrix["reading"]["notes"][0]


def test_a_dry_run_reports_the_reading_and_stores_nothing(api):
    csv = ("s.csv", b"id;site;A;B\n1;x;-1,5;-2,5\n")
    preview = ok(api.try_upload_files(csv, dry_run="true"), 200)
    assert (preview["models"], preview["attributes"]) == (["A", "B"], ["site"])
    assert preview["reading"]["files"][0]["delimiter"] == ";"
    assert api.items("/v1/matrices") == []
    assert ok(api.try_upload_files(csv), 201)["sha256"] == preview["sha256"]


def test_model_names_come_back_exactly(api):
    models = [" a ", "ü/<b>", "=1+1", "模型"]
    assert list(api.fit(api.upload(scores(1), models=models))["weights"]) == models
