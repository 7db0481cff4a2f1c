"""Other numbers in a file must not become models."""

import numpy as np
import pandas as pd
import pytest

from tests.readers.uploads import read, refusal, xlsx
from tests.warning_codes import message_of

N = 200


def predictions(seed):
    rng = np.random.default_rng(seed)
    signal = rng.gamma(4, 25, N)
    noisy = signal[:, None] + rng.normal(size=(N, 3)) * [20, 10, 15]
    return rng, pd.DataFrame(noisy, columns=["y", "ridge", "boosting"])


def log_densities(seed):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=(N, 1)) + rng.normal(0, 0.3, (N, 2))
    return rng, pd.DataFrame(-0.92 - errors**2 / 2, columns=["emax", "linear"])


@pytest.mark.parametrize(
    ("make", "column", "words"),
    [
        (predictions, lambda _, t: t.y - t.ridge, "the error of 'ridge'"),
        (predictions, lambda _, t: (t.y - t.boosting).abs().round(2), "absolute error of 'boost"),
        (predictions, lambda _, t: (t.y - t.ridge) ** 2, "squared error"),
        (predictions, lambda _, t: 100 * (1 - t.ridge / t.y).abs(), "relative error"),
        (predictions, lambda _, t: t.y, "copy of the outcomes"),
        (predictions, lambda _, t: np.log1p(t.y.abs()) - 50, None),
        (predictions, lambda rng, _: rng.random(N), "another size"),
        (predictions, lambda rng, _: rng.uniform(0, 365, N), "another size"),
        (predictions, lambda _, t: (1.02 * t.y).round(1), "function of the outcomes"),
        (log_densities, lambda _, t: t.emax - t.linear, "'emax' less 'linear'"),
        (log_densities, lambda _, t: np.exp(t.emax), "the density of 'emax'"),
        (log_densities, lambda rng, _: -0.9 * rng.random(N), "another size"),
        (log_densities, lambda _, t: -2 * t.linear, "'linear' with the sign changed"),
        (log_densities, lambda rng, _: rng.normal(0.15, 0.15, N), "another size"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_another_number_is_refused_until_it_has_a_role(make, column, words, seed):
    rng, table = make(seed)
    content = table.assign(extra=column(rng, table)).to_csv(index=False)
    scale = "prediction" if make is predictions else "log_density"
    assert "Column 'extra'" in (detail := refusal(content, scale=scale))
    assert (words or "") in detail
    assert len(read(content, scale=scale, ignore=("extra",)).models) == 2
    assert read(content, scale=scale, models=("extra",)).models == ("extra",)


@pytest.mark.parametrize(
    ("make", "column"),
    [
        (predictions, lambda _, t: t.ridge + 80),
        (predictions, lambda _, t: t.ridge),
        (predictions, lambda _, t: 0 * t.y + 100.5),
        (predictions, lambda rng, t: t.y + rng.normal(0, 2, N)),
        (predictions, lambda rng, t: t.y + rng.normal(0, 70, N)),
        (log_densities, lambda _, t: 9 * (t.emax + 0.92) + 3),
        (log_densities, lambda rng, _: -3 - rng.exponential(size=N)),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_an_odd_model_is_still_a_model(make, column, seed):
    rng, table = make(seed)
    content = table.assign(extra=column(rng, table)).to_csv(index=False)
    assert (
        "extra"
        in read(content, scale="prediction" if make is predictions else "log_density").models
    )


def test_other_scales_of_scores_are_judged_alike():
    rng, table = log_densities(0)
    content = (20 - 2 * table).assign(CL=rng.lognormal(0, 0.3, N)).to_csv(index=False)
    assert "Column 'CL'" in refusal(content, scale="minus_two_log")


def test_draws_by_observations_are_not_taken_for_units_by_models():
    rng = np.random.default_rng(0)
    draws = -0.92 - (rng.normal(size=30) - rng.normal(0, 0.2, (N, 1))) ** 2 / 2
    names = [f"V{at + 1}" for at in range(30)]
    assert "posterior draw" in refusal(pd.DataFrame(draws, columns=names).to_csv(index=False))
    units = np.tile(draws.T, (4, 1))[:, :30]
    assert len(read(pd.DataFrame(units, columns=names).to_csv(index=False)).models) == 30


@pytest.mark.parametrize(
    ("score", "others"),
    [("elpd_loo", ["p_loo", "looic", "influence_pareto_k"]), ("elpd_waic", ["p_waic", "waic"])],
)
def test_the_pointwise_tables_of_loo_are_a_model_each(api, score, others):
    table = log_densities(0)[1].set_axis(range(1, N + 1))
    files = [
        (f"{model}.csv", pd.DataFrame({score: own} | dict.fromkeys(others, -2 * own)).to_csv())
        for model, own in table.items()
    ]
    assert np.array_equal(read(dict(files)).values, table)
    fit = api.fit(api.upload_files(*((name, text.encode()) for name, text in files)))
    assert list(fit["weights"]) == ["emax", "linear"]
    if score == "elpd_loo":
        assert "200 for 'emax'" in message_of(fit, "high-pareto-k")


def test_scores_called_y_are_not_dropped():
    content = "A,y\n-0.1,-2.3\n-2.3,-0.1\n"
    assert "`y_column`" in refusal(content)
    assert read(content, models=("A", "y")).models == ("A", "y")
    assert read(content, y_column="y").models == read("A,y\n-0.1,2.3\n").models == ("A",)


def test_an_error_in_a_sheet_is_not_called_empty():
    assert "#DIV/0!" in refusal(xlsx(scores=[["A", "B"], [-1.5, -2.5], [-0.5, "#DIV/0!"]]))
