import csv
import io

import numpy as np
import pytest

from tests.harness import ok, refused, scores


@pytest.fixture
def fits(api):
    rng = np.random.default_rng(0)
    matrices = [
        api.upload(scores(1), models=["one", "two", "Drei", "four"]),
        api.upload(scores(2), unit="observation"),
    ]
    return [
        api.fit(
            matrices[rng.integers(2)],
            method=str(rng.choice(["stacking", "equal"])),
            seed=seed,
            name=f"Remifentanil run-{seed}",
            tags=[f"t{seed % 3}", "all"] if seed % 5 else {"stage": "prod"},
            provenance={"git": {"commit": f"abc{seed:04}"}},
        )
        for seed in range(24)
    ]


def test_every_filter_agrees_with_a_plain_scan(api, fits):
    since, until, matrix = fits[5]["created_at"], fits[15]["created_at"], fits[0]["matrix_id"]
    cases = [
        ({}, lambda fit: True),
        ({"method": "equal"}, lambda fit: fit["method"] == "equal"),
        ({"matrix": matrix}, lambda fit: fit["matrix_id"] == matrix),
        ({"unit": "subject", "tag": "t1"}, lambda f: f["unit"] == "subject" and "t1" in f["tags"]),
        ({"model": "Drei"}, lambda fit: "Drei" in fit["models"]),
        ({"tag": ["all", "t2"]}, lambda fit: "t2" in fit["tags"]),
        ({"tag": "stage=prod"}, lambda fit: "stage" in fit["tags"]),
        ({"actor": "local", "since": since, "until": until}, lambda fit: fit in fits[5:15]),
        ({"actor": "nobody"}, lambda fit: False),
        ({"text": "REMIF 2"}, lambda fit: "run-2" in fit["name"] or " 2" in f" {fit['id'][4:]}"),
        ({"text": "abc0017"}, lambda fit: fit is fits[17]),
        ({"text": "drei"}, lambda fit: "Drei" in fit["models"]),
        ({"text": "remifentanyl"}, lambda fit: False),
    ]
    for query, wanted in cases:
        found = [fit["id"] for fit in api.items("/v1/fits", limit=4, **query)]
        assert found == [fit["id"] for fit in reversed(fits) if wanted(fit)], query


def test_paging_shows_each_item_once_however_much_is_written(api, fits):
    seen, query = [], api.scoped(limit=5)
    while True:
        page = ok(api.get("/v1/fits", **query))
        seen += [fit["id"] for fit in page["items"]]
        api.declare({"A": 1}, seed=len(seen))
        if page["next_cursor"] is None:
            break
        query["cursor"] = page["next_cursor"]
    assert seen == [fit["id"] for fit in reversed(fits)]


def test_matrices_and_evaluations_are_filtered_too(api):
    stacking, test = api.upload(scores(1), tags=["old"]), api.upload(scores(2), "test")
    first, second = api.fit(stacking), api.fit(stacking, method="equal")
    looks = [api.evaluate(fit, test)["id"] for fit in (first, second)]
    assert [m["id"] for m in api.items("/v1/matrices", role="test")] == [test["id"]]
    assert [m["id"] for m in api.items("/v1/matrices", tag="old")] == [stacking["id"]]
    assert [e["id"] for e in api.items("/v1/evaluations", fit=first["id"])] == looks[:1]
    assert [
        e["id"] for e in api.items("/v1/evaluations", matrix=test["id"], method="equal")
    ] == looks[1:]


@pytest.mark.parametrize(
    "query", [{"cursor": "x"}, {"limit": 0}, {"metod": "x"}, {"since": "soon"}, {"tag": "\0"}]
)
def test_a_bad_query_is_refused_not_ignored(api, query):
    refused(api.get("/v1/fits", **query), 422)


def test_csv_export_keeps_text_as_text(api):
    names = ["=HYPERLINK(1)", " +1", "@x", 'a,"b"\nc', "é"]
    matrix = api.upload(scores(1))
    for seed, name in enumerate(names):
        objective = api.fit(matrix, seed=seed, name=name)["objective"]
    response = api.get("/v1/fits", **api.scoped(format="csv"))
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))[::-1]
    assert [row["name"] for row in rows] == ["'=HYPERLINK(1)", "' +1", "'@x", 'a,"b"\nc', "é"]
    assert float(rows[0]["objective"]) == objective
