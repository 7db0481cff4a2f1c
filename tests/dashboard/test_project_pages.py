"""The overview, lists, matrices, registry and ledger."""

import numpy as np
import pytest

from tests.dashboard.pages import crawl, page_of, visit
from tests.harness import ok, refused, scores

MARKUP = "<img src=x onerror=alert(1)>\"'</text></svg>"


def listed_fits(page):
    return [box.attributes["value"] for box in page.all("input", name="fit")]


def test_an_empty_project_shows_how_to_start(api):
    pages = crawl(api)
    start = pages[f"/?project={api.project}"]
    assert start.one("h1").text == "Start with a matrix of held-out scores"
    assert f"project={api.project}" in start.one("figure").text


def test_the_overview_shows_fits_entries_and_the_state_of_test_sets(api):
    fit = api.fit(api.upload(scores(0)), name="First fit")
    api.upload(scores(1), "test", name="Kept")
    api.evaluate(fit, api.upload(scores(2), "test", name="Used"))
    api.register("dosing", fit)
    ok(api.try_alias("dosing", "champion", version=1))
    text = visit(api, "/", project=api.project).text
    for expected in ("First fit", "Kept sealed", "Used opened", "dosing", "champion → v1"):
        assert expected in text


def test_filters_stay_in_the_address_from_page_to_page(api):
    fits = [
        api.declare({"A": n / 8, "B": 1 - n / 8}, name=f"run {n}", tags=[f"batch{n % 2}"])["id"]
        for n in range(8)
    ]
    first = visit(api, "/fits", project=api.project, text="run", tag="batch1", actor="", limit=3)
    second = visit(api, first.one("a", rel="next").attributes["href"])
    assert listed_fits(first) + listed_fits(second) == fits[::-2]
    assert second.one("input", name="tag").attributes["value"] == "batch1"
    assert not second.all("a", rel="next")


def test_the_short_id_of_an_unnamed_fit_finds_it(api):
    fit, _ = api.declare({"A": 1.0}), api.declare({"B": 1.0})
    short_id = page_of(api, fit).one("h1").text.removeprefix("Fit ")
    assert listed_fits(visit(api, "/fits", project=api.project, text=short_id)) == [fit["id"]]


def test_dates_filter_fits(api):
    fit = api.declare({"A": 1.0})
    day = fit["created_at"][:10]
    assert listed_fits(visit(api, "/fits", project=api.project, since=day)) == [fit["id"]]
    assert listed_fits(visit(api, "/fits", project=api.project, until=day)) == []


def test_two_fits_side_by_side(api):
    fits = api.declare({"A": 0.25, "B": 0.75}), api.declare({"A": 0.5, "C": 0.5})
    rows = visit(api, "/compare", fit=[fit["id"] for fit in fits]).one(css_class="chart").rows()
    assert rows["A"] == ["0.250", "0.500", "+0.250"]
    assert rows["C"] == ["\N{EN DASH}", "0.500", "+0.500"]


def test_an_entry_shows_weights_across_versions_and_its_alias_history(api):
    for version, weight in enumerate((0.25, 0.5), 1):
        api.register("dosing", api.declare({"A": weight, "B": 1 - weight}))
        ok(api.try_alias("dosing", "champion", version=version, reason="Won its test"))
    page = visit(api, "/registry/dosing", project=api.project)
    assert page.one(css_class="chart").rows() == {"A": ["0.250", "0.500"], "B": ["0.750", "0.500"]}
    assert "champion moved from version 1 to 2" in page.text
    expected = page.all("input", name="expected_version")
    assert [field.attributes["value"] for field in expected] == ["2", "0"]


def test_a_refusal_is_in_the_ledger_and_the_test_sets_history(api):
    test_set = api.upload(scores(0), "test")
    problem = refused(api.try_fit(test_set), 409)
    for page in (visit(api, "/ledger", project=api.project), page_of(api, test_set)):
        newest = page.one("ol", "ledger").all("li")[0].text
        assert "Fit refused" in newest
        assert problem["detail"].replace("`", "") in newest


def test_no_page_depends_on_sealed_values_or_counts_as_a_look(api):
    fit = api.fit(api.upload(scores(0)))
    # Every cell, and every mean or total of them, shows the digits 777.
    values = scores(1, n_rows=10) / 100 - 777.7
    test_set = api.upload(values, "test", attributes={"arm": ["hidden"] * 10})
    refused(api.try_fit(test_set), 409)
    entries = api.items("/v1/ledger")
    pages = crawl(api)
    assert {f"/matrices/{test_set['id']}", f"/fits/{fit['id']}/evaluate"} <= pages.keys()
    for page in pages.values():
        assert not any(sign in page.text for sign in ("777.", "7,777", "hidden"))
    assert not page_of(api, test_set).all(css_class="chart")
    assert api.matrix(test_set)["state"] == "sealed"
    assert api.items("/v1/ledger") == entries


def test_markup_stays_text_on_every_page(live):
    models = [f"{MARKUP}{n}" for n in range(4)]
    described = {"name": MARKUP, "tags": [MARKUP], "provenance": {MARKUP: [{MARKUP: MARKUP}]}}

    def upload(seed, role):
        ids = [f"{MARKUP}{seed}-{n}" for n in range(30)]
        labels = {"attributes": {MARKUP: [MARKUP, "b"] * 15}, "outcome": MARKUP, "cohort": MARKUP}
        return live.upload(scores(seed), role, models=models, subjects=ids, **labels, **described)

    matrix, test_set, mistake = upload(0, "stacking"), upload(1, "test"), upload(2, "test")
    fit = live.fit(matrix, by=MARKUP, shrinkage=np.inf, **described)
    for kind in ("influence", "drop_model"):
        live.finished(live.start_analysis(fit, kind))
    live.evaluate(fit, test_set, **described)
    refused(live.try_fit(test_set), 409)
    final = ok(live.try_fit(test_set, spend={"test_sets": [test_set["id"]], "reason": MARKUP}))
    ok(live.post(f"/v1/matrices/{mistake['id']}/withdraw", reason=MARKUP))
    live.erase(matrix)
    live.register("dosing", fit, description=MARKUP)
    ok(live.try_alias("dosing", "champion", version=1, reason=MARKUP))

    pages = [
        *crawl(live).values(),
        visit(live, "/compare", fit=[fit["id"], final["id"]]),
        visit(live, "/fits", project=live.project, text=MARKUP),
        visit(live, "/", 404, project=MARKUP),
    ]
    for page in pages:
        assert [image.attributes["src"] for image in page.all("img")] == ["/static/mark.svg"]
        assert not any("onerror" in element.attributes for element in page.all())
    assert page_of(live, fit).one(id="weights").rows().keys() == set(models)
    assert f"Reason: {MARKUP}" in visit(live, "/ledger", project=live.project).text


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/nowhere", 404, "There is no page at this address."),
        ("/fits/fit_0", 404, "There is no fit with this id."),
        ("/?project=mistyped", 404, "mistyped"),
        ("/fits?since=yesterday", 422, "since:"),
        ("/fits?cursor=x", 422, "cursor:"),
        ("/compare?fit=fit_0", 422, "Tick exactly two fits"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(api, address, status, cause):
    page = visit(api, address, status)
    assert cause in page.one("main").text
    visit(api, page.one("a", "project").attributes["href"])


def test_an_unknown_api_address_stays_a_problem(api):
    refused(api.send("GET", "/v1/nowhere", {"Accept": "text/html"}), 404)


def test_every_page_says_which_evaluations_do_not_count(api):
    stacking = api.upload(scores(1), subjects=range(30))
    fit, rival = api.fit(stacking), api.fit(stacking, method="best")
    test = api.upload(scores(2), "test", challenges={"budget": 2, "wins": 1})
    ok(api.try_challenge(fit, rival, test))
    first = api.evaluate(fit, test, against_fits=[rival["id"]])
    right = api.upload(scores(3), "test", supersedes={"matrix_id": test["id"], "reason": "a bug"})
    late = api.fit(stacking, method="equal")
    explored = api.evaluate(late, right, exploratory={"reason": "curious"})
    api.register("pk", late)
    pages = crawl(api)
    assert rival["id"] in page_of(api, first).text
    for record, status in ((first, "superseded"), (explored, "exploratory")):
        for page in (page_of(api, record), page_of(api, {"id": record["fit_id"]})):
            assert status in page.text
    assert not any("the primary result" in page.text for page in pages.values())
