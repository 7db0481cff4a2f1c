"""A fit's page and its evaluation's, for every kind of fit and analysis."""

import os
import subprocess

import numpy as np
import pytest

from stackledger.stacking import SCORING_RULES
from stackledger.stacking.methods import METHODS
from stackledger.stacking.solvers.constraints import CONSTRAINTS
from tests.classes.cases import declared
from tests.dashboard.pages import page_of, visit
from tests.distributions import cases as distributions
from tests.harness import names, ok, scores

MINUS = "\N{MINUS SIGN}"
REQUIRED = {
    "fixed": {"weights": {"m0": 0.25, "m1": 0.75}},
    "bma": {"log_marginal_likelihoods": dict(zip(names(4), [-1, -2, -3, -np.inf], strict=True))},
    "pinball": {"quantile": 0.9},
}
FITS = [
    *((kind, {"method": method.name}) for method in METHODS for kind in method.kinds),
    *((rule.kind, {"loss": rule.name}) for rule in SCORING_RULES),
    *(("predictions", {"constraint": name, "intercept": True}) for name in CONSTRAINTS),
    ("scores", {"prior": 2.0}),
    ("scores", {"by": "site"}),
]
ANALYSES = ["bootstrap", "cross_validation", "influence", "drop_model"]


def upload(service, kind, role="stacking"):
    seed = int(role == "test")
    if kind == "scores":
        return service.upload(scores(seed), role, attributes={"site": list("abcdef") * 5})
    if kind in ("quantiles", "normal", "draws"):
        return service.upload(
            role=role, **distributions.declared(kind, seed, 30) | {"models": names(3)}
        )
    if kind == "probabilities":
        return service.upload(role=role, **declared(seed, 30) | {"models": names(3)})
    rng = np.random.default_rng(seed)
    y = rng.gamma(5, size=30)
    return service.upload(y[:, None] * rng.gamma(9, 1 / 9, (30, 4)), role, scale="prediction", y=y)


def assert_charts_are_labelled(page):
    for chart in page.all(css_class="chart"):
        assert all(label.text for label in chart.all(css_class="axis-label"))
        assert len(chart.all("svg", "ticks")[0].all("text")) >= 2
        assert chart.one("tbody").all("td", "number")
        for shape in chart.all():
            places = (shape.attributes.get(name, "0") for name in ("x", "x1", "x2", "cx", "width"))
            assert all(-8 <= float(place.rstrip("%")) <= 101 for place in places)


@pytest.mark.parametrize(("kind", "options"), FITS, ids=str)
def test_every_kind_of_fit_has_its_pages(live, kind, options):
    options = options | REQUIRED.get(options.get("method") or options.get("loss"), {})
    fit = live.fit(upload(live, kind), **options)
    evaluation = live.evaluate(fit, upload(live, kind, "test"))

    page = page_of(live, fit)
    shown = page.one(id="weights").rows()
    sizes = fit["weights"] or fit["diagnostics"]["importance"]["models"]
    assert shown.keys() == sizes.keys()
    for model, (text,) in shown.items():
        weight = float(text.replace(MINUS, "-").lstrip("<>"))
        assert weight == pytest.approx(sizes[model], abs=1e-3)
    assert all(finding["message"].replace("`", "") in page.text for finding in fit["warnings"])
    assert_charts_are_labelled(page)

    page = page_of(live, evaluation)
    assert evaluation["verdict"] in page.text
    side = "above" if kind == "scores" else "below"
    assert page.all(css_class="axis-label")[-1].text.startswith("Stack minus model")
    assert f"({side} 0 favours the stack)" in page.text
    assert_charts_are_labelled(page)


def test_a_declared_fit_has_no_scores_or_analyses(api):
    page = page_of(api, api.declare({"A": 0.4, "B": 0.6}))
    assert page.one(id="weights").rows() == {"B": ["0.600"], "A": ["0.400"]}
    assert "declared by the caller" in page.text
    assert "Analyses" not in page.text


def test_each_level_of_a_grouped_fit_is_shown(api):
    page = page_of(api, api.fit(upload(api, "scores"), by="site"))
    assert [heading.text for heading in page.all("th", scope="colgroup")] == list("abcdef")


@pytest.mark.parametrize(
    ("kind", "options", "analyses"),
    [
        ("scores", {}, ANALYSES),
        ("scores", {"by": "site"}, ANALYSES),
        ("predictions", {"constraint": "sum_to"}, [*ANALYSES, "total_profile"]),
    ],
)
def test_every_analysis_on_offer_is_drawn(live, kind, options, analyses):
    fit = live.fit(upload(live, kind), **options)
    offered = [field.attributes["value"] for field in page_of(live, fit).all("input", name="kind")]
    assert offered == analyses
    quick = {"bootstrap": {"replicates": 20}, "cross_validation": {"folds": 3}}
    started = [live.start_analysis(fit, name, **quick.get(name, {})) for name in offered]
    finished = [live.finished(analysis) for analysis in started]

    page = page_of(live, fit)
    for analysis in finished:
        panel = page.one(id=analysis["kind"])
        assert analysis["result"]["summary"] in panel.text
        assert panel.all(css_class="chart")
    assert len(page.one(id="weights").all("line", "interval")) == 4
    assert_charts_are_labelled(page)


def test_an_unfinished_analysis_shows_progress_until_it_is_cancelled(api):
    fit = api.fit(upload(api, "scores"))
    address = f"/v1/analyses/{api.start_analysis(fit, 'bootstrap')['id']}"
    assert page_of(api, fit).one("progress").attributes["data-analysis"] == address
    ok(api.send("DELETE", address))
    page = page_of(api, fit)
    assert not page.all("progress")
    assert "The last run was cancelled." in page.text


def test_200_models_and_infinite_scores_are_all_drawn(api):
    stacking, test = scores(0, 40, 200), scores(1, 40, 200)
    stacking[0, 7] = test[0, 7] = -np.inf
    fit = api.fit(api.upload(stacking))
    evaluation = api.evaluate(fit, api.upload(test, "test"))
    for record, chart, infinity in ((fit, 1, f"{MINUS}∞"), (evaluation, -1, "+∞")):
        page = page_of(api, record)
        models = page.all(css_class="chart")[chart]
        assert models.rows().keys() >= set(names(200))
        assert models.rows()["m7"][0] == infinity
        assert len(models.all("path", "beyond")) == 1
        assert_charts_are_labelled(page)


@pytest.mark.parametrize(
    ("stacking", "test"),
    [
        ([[-1.0]], [[-2.0]]),
        ([[-1.0, -1.0], [-2.0, -2.0]], [[-np.inf, -np.inf], [-3.0, -3.0]]),
        ([[-1.0, -np.inf], [-np.inf, -2.0]], [[-1e100, -3.0], [-4.0, -1e-300]]),
    ],
    ids=["one cell", "twins, impossible test row", "no finite model, extreme scores"],
)
def test_degenerate_matrices_have_pages(live, stacking, test):
    fit = live.fit(live.upload(stacking))
    evaluation = live.evaluate(fit, live.upload(test, "test"))
    for field in page_of(live, fit).all("input", name="kind"):
        live.finished(live.start_analysis(fit, field.attributes["value"]))
    for record in (fit, evaluation):
        page = page_of(live, record)
        assert evaluation["verdict"] in page.text
        assert_charts_are_labelled(page)


def test_a_later_look_is_counted_on_both_evaluations(api):
    matrix, test_set = upload(api, "scores"), upload(api, "scores", "test")
    fits = [api.fit(matrix), api.fit(matrix, method="equal")]
    first, second = [api.evaluate(fit, test_set) for fit in fits]
    assert "Look 1 of 2 the primary result" in page_of(api, first).text
    assert "Look 2 of 2 not the primary result" in page_of(api, second).text


def test_a_page_does_not_grow_with_the_rows(api):
    sizes = [
        len(page_of(api, api.fit(api.upload(scores(seed, n_rows)))).all())
        for seed, n_rows in enumerate((500, 20_000))
    ]
    assert sizes[1] < 1.2 * sizes[0]


def test_the_lines_to_copy_run_as_they_are(live, tmp_path):
    fit = live.declare({"it's $(touch made)": 0.5, 'a "b"\\': 0.5})
    live.register("dosing", fit)
    pages = [page_of(live, fit), visit(live, "/registry/dosing", project=live.project)]
    for page, answer in zip(pages, ['"values":[0.0]', '"version":1'], strict=True):
        python, shell = (snippet.one("code").raw_text for snippet in page.all("figure"))
        variables = {}
        exec(python, variables)
        variables["client"].close()
        assert variables["weights"] == fit["weights"]
        environment = {"PATH": os.environ["PATH"]}
        run = subprocess.run(shell, shell=True, cwd=tmp_path, env=environment, capture_output=True)
        assert answer in run.stdout.decode()
    assert not any(tmp_path.iterdir())


def test_weights_per_level_show_wherever_the_pooled_ones_do(live):
    values = scores(1, 40, 2) - 4 * (np.arange(40)[:, None] % 2 != [0, 1])
    matrix = live.upload(values, attributes={"band": ["low", "high"] * 20})
    pooled, grouped = live.fit(matrix), live.fit(matrix, by="band", shrinkage=0)
    live.register("dosing", grouped)
    entry = visit(live, "/registry/dosing", project=live.project)
    assert entry.all("table", "weight-grid")[1].rows() == {
        "m0": ["0", "1.000"],
        "m1": ["1.000", "0"],
    }
    comparison = visit(live, f"/compare?fit={pooled['id']}&fit={grouped['id']}").text
    assert "over these and every level, is 0.5" in comparison
    assert "Weights where band=low" in comparison
    variables = {}
    exec(page_of(live, grouped).all("figure")[0].one("code").raw_text, variables)
    variables["client"].close()
    assert (variables["groups"], variables["weights"]) == (["high"], grouped["group_weights"])


def test_pages_name_the_measure_that_was_fitted(api):
    def upload(seed, role):
        values = np.exp(scores(seed, 40, 3) / 4)
        return api.upload(values[:, 1:], role, scale="prediction", y=values[:, 0])

    matrix = upload(1, "stacking")
    assert "Local only" in page_of(api, api.fit(matrix, loss="gamma")).text
    shifted = api.fit(matrix, intercept=True)
    api.register("claims", shifted)
    entry = visit(api, "/registry/claims", project=api.project)
    assert f"The intercept is {abs(shifted['intercept']):.3f}" in entry.text.replace(
        "\N{MINUS SIGN}", ""
    )
    evaluation = api.evaluate(api.fit(matrix, loss="pinball", quantile=0.9), upload(2, "test"))
    text = visit(api, f"/evaluations/{evaluation['id']}").text
    assert "RMSE" not in text
    assert f"{evaluation['metrics']['share_below']:.1%} the aim is 90%" in text
