import csv
import io

import numpy as np
import pytest

from tests.harness import ok, refused, scores


def make_fits(api):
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


@pytest.fixture(scope="module")
def catalogue(shared_service):
    """A project that tests only read, and its fits, oldest first."""
    api = shared_service.in_new_project("catalogue")
    return api, make_fits(api)


def found(api, records, **query):
    return [record["id"] for record in api.items(f"/v1/{records}", limit=4, **query)]


def newest_first(fits):
    return [fit["id"] for fit in reversed(fits)]


FILTERS = [
    ({}, lambda fit: True),
    ({"method": "equal"}, lambda fit: fit["method"] == "equal"),
    ({"unit": "subject", "tag": "t1"}, lambda f: f["unit"] == "subject" and "t1" in f["tags"]),
    ({"model": "Drei"}, lambda fit: "Drei" in fit["models"]),
    ({"tag": ["all", "t2"]}, lambda fit: "t2" in fit["tags"]),
    ({"tag": "stage=prod"}, lambda fit: "stage" in fit["tags"]),
    ({"actor": "nobody"}, lambda fit: False),
    ({"text": "REMIF 2"}, lambda fit: "run-2" in fit["name"] or " 2" in f" {fit['id'][4:]}"),
    ({"text": "abc0017"}, lambda fit: fit["name"].endswith("run-17")),
    ({"text": "drei"}, lambda fit: "Drei" in fit["models"]),
    ({"text": "remifentanyl"}, lambda fit: False),
]


@pytest.mark.parametrize(("query", "wanted"), FILTERS, ids=[str(query) for query, _ in FILTERS])
def test_a_filter_agrees_with_a_plain_scan(catalogue, query, wanted):
    api, fits = catalogue
    assert found(api, "fits", **query) == newest_first([fit for fit in fits if wanted(fit)])


def test_fits_are_found_by_their_matrix(catalogue):
    api, fits = catalogue
    matrix = fits[0]["matrix_id"]
    wanted = [fit for fit in fits if fit["matrix_id"] == matrix]
    assert found(api, "fits", matrix=matrix) == newest_first(wanted)


def test_a_period_holds_its_start_and_not_its_end(catalogue):
    api, fits = catalogue
    period = {"since": fits[5]["created_at"], "until": fits[15]["created_at"]}
    assert found(api, "fits", actor="local", **period) == newest_first(fits[5:15])


def test_paging_shows_each_item_once_however_much_is_written(api):
    fits = make_fits(api)
    seen, query = [], api.scoped(limit=5)
    while True:
        page = ok(api.get("/v1/fits", **query))
        seen += [fit["id"] for fit in page["items"]]
        api.declare({"A": 1}, seed=len(seen))
        if page["next_cursor"] is None:
            break
        query["cursor"] = page["next_cursor"]
    assert seen == newest_first(fits)


def test_matrices_are_found_by_role_or_tag(api):
    stacking, test = api.upload(scores(1), tags=["old"]), api.upload(scores(2), "test")
    assert found(api, "matrices", role="test") == [test["id"]]
    assert found(api, "matrices", tag="old") == [stacking["id"]]


def test_evaluations_are_found_by_fit_or_by_matrix_and_method(api):
    stacking, test = api.upload(scores(1)), api.upload(scores(2), "test")
    first, second = api.fit(stacking), api.fit(stacking, method="equal")
    looks = [api.evaluate(fit, test)["id"] for fit in (first, second)]
    assert found(api, "evaluations", fit=first["id"]) == looks[:1]
    assert found(api, "evaluations", matrix=test["id"], method="equal") == looks[1:]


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
