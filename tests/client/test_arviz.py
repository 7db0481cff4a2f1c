from dataclasses import replace
from types import SimpleNamespace

import arviz_stats
import numpy as np
import pytest
import xarray as xr
from scipy import stats

from stackledger.client import InvalidInputError
from stackledger.client.adapters.arviz import loo_matrix

Y = np.random.default_rng(0).normal(size=20)
IDS = [f"v{row}" for row in range(len(Y))]
MEANS = np.random.default_rng(1).normal(Y.mean(), len(Y) ** -0.5, size=(2, 1000))
DRAWS = stats.norm.logpdf(Y, MEANS[..., None])


def tree(draws=DRAWS, **coords):
    log_likelihood = xr.Dataset({"y": (("chain", "draw", *coords), draws)}, coords)
    posterior = xr.Dataset({"mean": (("chain", "draw"), MEANS)})
    return xr.DataTree.from_dict({"posterior": posterior, "log_likelihood": log_likelihood})


@pytest.fixture(scope="module")
def result():
    return arviz_stats.loo(tree(visit=IDS), pointwise=True)


def test_every_form_gives_the_exact_leave_one_out_density(result):
    forms = {
        "chains": DRAWS,
        "draws": DRAWS.reshape(-1, len(Y)),
        "result": result,
        "deviance": replace(result, elpd_i=-2 * result.elpd_i, scale="deviance"),
        "reversed tree": tree(DRAWS[..., ::-1], visit=IDS[::-1]),
        "labelled draws": tree(visit=IDS).log_likelihood["y"],
    }
    matrix = loo_matrix(forms)
    others = len(Y) - 1
    exact = stats.norm.logpdf(Y, (Y.sum() - Y) / others, np.sqrt(1 + 1 / others))
    np.testing.assert_allclose(matrix.values.T, [exact] * len(forms), atol=0.05)
    assert (matrix.models, matrix.observations) == (list(forms), IDS)


def test_units_in_two_dimensions_are_matched_by_both():
    grid, sites, days = DRAWS.reshape(2, -1, 4, 5), list("abcd"), np.arange(5)
    matrix = loo_matrix(
        {
            "a": tree(grid, site=sites, day=days),
            "b": tree(grid.swapaxes(2, 3), day=days, site=sites),
        }
    )
    np.testing.assert_allclose(*matrix.values.T)
    assert matrix.observations[:2] == ["a/0", "a/1"]


def test_coordinates_that_only_count_are_no_ids():
    assert loo_matrix({"a": tree(visit=np.arange(len(Y)))}).observations is None


def test_pareto_k_is_stored_as_provenance(client, result):
    k = result.pareto_k.copy()
    k[3] = 1.25
    prepared = loo_matrix({"sound": result, "shaky": replace(result, pareto_k=k)}, unit="subject")
    matrix = client.upload(prepared, role="stacking", provenance={"run": 1})
    assert (matrix.scheme, matrix.unit, matrix.ids) == ("psis_loo", "subject", ["subjects"])
    assert matrix.provenance["run"] == 1
    assert matrix.provenance["pareto_k"]["sound"]["n_above"] == 0
    assert matrix.provenance["pareto_k"]["shaky"]["worst"] == {"v3": 1.25}
    with pytest.raises(InvalidInputError, match="names its models"):
        client.upload(prepared, role="stacking", models=["shaky", "sound"])


def test_what_cannot_be_stacked_is_named(result):
    cases = {
        "pointwise=True": arviz_stats.loo(tree(visit=IDS), pointwise=False),
        "19 and 20": DRAWS[..., 1:],
        "only one has 'other'": tree(visit=["other", *IDS[1:]]),
        "log_likelihood": xr.DataTree(),
    }
    for cause, model in cases.items():
        with pytest.raises(InvalidInputError, match=cause):
            loo_matrix({"good": result, "bad": model})


def test_a_result_with_the_fields_of_the_earlier_arviz_is_read():
    deviances = xr.DataArray([2.0, 5.0], coords={"unit": ["a", "b"]})
    fields = {"elpd_loo": 7.0, "loo_i": deviances, "pareto_k": deviances / 5, "scale": "deviance"}
    matrix = loo_matrix({"m": SimpleNamespace(**fields)})
    assert (matrix.values.tolist(), matrix.observations) == ([[-1], [-2.5]], ["a", "b"])
    assert matrix.provenance["pareto_k"]["m"]["worst"] == {"b": 1}


def test_draws_that_arviz_cannot_smooth_get_an_answer_or_a_reason():
    draws = -np.random.default_rng(0).gamma(20, 0.05, (4, 250, 3))
    expected = loo_matrix({"m": draws}).values[:, 0]
    draws[:, :, 0] = expected[0] = -0.7
    assert loo_matrix({"m": draws}).values[:, 0] == pytest.approx(expected, abs=1e-4)
    with pytest.raises(InvalidInputError, match="at least 25"):
        loo_matrix({"m": draws[:1, :9]})
    draws[0, 0, 1] = np.nan
    with pytest.raises(InvalidInputError, match="NaN"):
        loo_matrix({"m": draws})
