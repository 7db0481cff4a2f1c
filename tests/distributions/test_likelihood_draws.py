"""Draws of the log likelihood become scores, held against R's loo and against quadrature."""

import numpy as np
import pytest
from scipy import integrate, stats

from tests.distributions.cases import posterior_draws
from tests.harness import ok, refused
from tests.reference import DATA, needs_reference_data
from tests.warning_codes import codes, message_of

DRAWS = {"scale": "log_likelihood_draws"}
PSIS = DRAWS | {"reduce": "psis", "unit": "observation"}
# From loo 2.9.0, with r_eff = 1: the scores, and Pareto k where there is a tail.
LOO = {
    100: (
        [-1.0987922953, -1.8892969693, -18.6691865939, -1.25],
        [0.12260437, 0.45663046, 0.96062293],
    ),
    1000: (
        [-1.0773722144, -1.9499455492, -19.4562704029, -1.25],
        [0.11253763, 0.37173058, 1.08650195],
    ),
}


def stored(api, matrix):
    return ok(api.get(f"/v1/matrices/{matrix['id']}/values"))


def test_psis_agrees_with_loo_whatever_each_models_number_of_draws(api):
    values = [list(cells) for cells in zip(*map(posterior_draws, LOO), strict=True)]
    matrix = api.upload(values, **PSIS)
    assert (matrix["scale"], matrix["reduce"]) == ("log_density", "psis")
    got = stored(api, matrix)
    for column, (scores, k) in enumerate(LOO.values()):
        assert np.array(got["values"])[:, column] == pytest.approx(scores, abs=1e-9)
        assert got["pareto_k"][f"m{column}"] == pytest.approx([*k, 0], abs=1e-7)
    assert "1 for 'm0'" in message_of(api.fit(matrix), "high-pareto-k")
    assert ok(api.try_upload(values, **PSIS), 200)["id"] == matrix["id"]


def mixed_model(n_draws, seed=0, spreads=(0.6, 1.5)):
    """Records of y = effect + noise, and draws of a new subject's effect under each model."""
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(12), 1 + np.arange(12) % 4))
    y = rng.normal(0, 1, 12)[subjects] + rng.normal(0, 0.5, len(subjects))
    effects = np.c_[spreads].T * rng.normal(size=(len(spreads), n_draws))
    return subjects, y, stats.norm.logpdf(y[:, None, None], effects, 0.5)


def test_integration_agrees_with_quadrature_within_its_own_error(api):
    subjects, y, draws = mixed_model(2000)
    offsets = {"m1": np.full(len(y), -0.1)}
    got = stored(
        api, api.upload(draws, subjects=subjects, offsets=offsets, reduce="integrate", **DRAWS)
    )
    assert len(got["subjects"]) == 12
    misses = []
    for row, subject in enumerate(map(int, got["subjects"])):
        own = y[subjects == subject]
        for column, spread in enumerate((0.6, 1.5)):
            exact = integrate.quad(
                lambda e, o=own, s=spread: np.exp(-2 * ((o - e) ** 2).sum() - (e / s) ** 2 / 2) / s,
                -9,
                9,
                points=[own.mean()],
            )[0]
            exact = (
                np.log(exact / np.sqrt(2 * np.pi) * (2 / np.pi) ** (len(own) / 2))
                - 0.1 * len(own) * column
            )
            misses.append(
                (got["values"][row][column] - exact) / got["monte_carlo_error"][f"m{column}"][row]
            )
    assert np.abs(misses).max() < 3.5
    assert 0.3 < np.sqrt(np.mean(np.square(misses))) < 1.7


@pytest.mark.parametrize(("n_draws", "is_doubted"), [(10, True), (5000, False)])
def test_too_few_draws_for_the_weights_are_a_finding(api, n_draws, is_doubted):
    subjects, _, draws = mixed_model(n_draws)
    fit = api.fit(api.upload(draws, subjects=subjects, reduce="integrate", **DRAWS))
    assert ("monte-carlo-error" in codes(fit)) == is_doubted
    assert not is_doubted or "Other draws would move" in message_of(fit, "monte-carlo-error")


@pytest.mark.parametrize(
    ("values", "fields", "words"),
    [
        ([[[-1, -2]]], DRAWS, "`reduce` go together"),
        ([[-1]], {"reduce": "psis"}, "`reduce` go together"),
        ([[[-1] * 24]], PSIS, "'m0' has 24 draws, and reduce=psis needs 25"),
        ([[[-1] * 30], [[-1] * 29]], PSIS, "row 2, column 'm0', draw 30 is missing"),
        ([[[-1] * 29 + ["-Infinity"]]], PSIS, "draw 30 is missing or not finite"),
        ([[-1, -2]], PSIS, "a number for each draw"),
    ],
)
def test_a_fault_is_named(api, values, fields, words):
    assert words in refused(api.try_upload(values, **fields), 422)["detail"]


def chain(draws, number, model="eight", warmup=0):
    lines = ["# stan_version_major = 2", f"# model = {model}_model", "# method = sample (Default)"]
    lines += [
        f"#     num_warmup = {warmup}",
        f"#     save_warmup = {str(bool(warmup)).lower()}",
        f"# id = {number}",
    ]
    lines.append(",".join(["lp__", "mu", *(f"log_lik.{row + 1}" for row in range(len(draws)))]))
    lines += [",".join(["-9"] * (len(draws) + 2))] * warmup + [
        "# Adaptation terminated",
        "# 1.1, 0.9",
    ]
    lines += [",".join(map(repr, [-7.5, 0.1, *draw])) for draw in draws.T.tolist()]
    return f"{model}-{number}.csv", "\n".join([*lines, "#  Elapsed Time: 0.015 seconds\n"]).encode()


def test_cmdstans_chains_are_pooled_by_model(api):
    first, second = posterior_draws(100), posterior_draws(1000)
    files = [
        chain(first[:, :50], 1, "a", warmup=7),
        chain(second, 1, "b"),
        chain(first[:, 50:], 2, "a"),
    ]
    matrix = api.upload_files(*files, ("rows.csv", b"id\nw\nx\ny\nz\n"), **PSIS)
    got = stored(api, matrix)
    assert (got["models"], got["observations"]) == (["a", "b"], list("wxyz"))
    assert np.transpose(got["values"]) == pytest.approx(
        np.array([LOO[100][0], LOO[1000][0]]), abs=1e-9
    )


def test_what_a_file_of_draws_leaves_open_is_refused(api):
    one, other = chain(posterior_draws(50), 1), chain(posterior_draws(50) - 1, 1)

    def cause(*files, **fields):
        return refused(api.try_upload_files(*files, **fields), 422)["detail"]

    assert "a row for each posterior draw" in cause(one)
    assert "a row for each posterior draw" in cause(("ll.csv", b"log_lik.1,log_lik.2\n-1.1,-1.5\n"))
    assert "`model_names`" in cause(one, other, **PSIS)
    assert api.upload_files(one, other, model_names=["a", "b"], **PSIS)["models"] == ["a", "b"]
    assert "`value_column`" in cause(one, value_column="ll", **PSIS)
    assert "Draw 50 of cut.csv is not whole" in cause(("cut.csv", one[1][:-80]), **PSIS)
    assert "ids of their 4 rows" in cause(one, ("rows.csv", b"id\nw\nx\n"), **PSIS)


@needs_reference_data
def test_real_chains_agree_with_loo(api):
    got = stored(api, api.upload_files(*sorted((DATA / "cmdstan").glob("*.csv")), **PSIS))
    loo = [
        -4.9129175,
        -3.3841597,
        -3.8473870,
        -3.4562096,
        -3.3910083,
        -3.5067146,
        -4.2310409,
        -3.9446398,
    ]
    assert np.ravel(got["values"]) == pytest.approx(loo, abs=1e-7)
