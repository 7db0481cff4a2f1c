import numpy as np
import pytest

from stackledger.domain.overlap.agreement import FEWEST_TO_TELL, rows_agree, summarise_rows
from tests.overlap import refits
from tests.overlap.refits import agree, read, summary
from tests.overlap.splits import content, rows_of
from tests.reference import DATA, ROOT, needs_reference_data

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLES = ROOT / "examples" / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def phenobarb(*names):
    return refits.paired_by_id(*(EXAMPLES / "phenobarb" / f"{name}.csv" for name in names))


def outcomes_only(y):
    return np.c_[np.full((len(y), 2), np.nan), y]


@pytest.mark.parametrize("erased", [False, True])
@pytest.mark.parametrize(
    "names", [("test", "all_subjects"), ("test", "test_refitted"), ("stacking", "all_subjects")]
)
def test_refitted_infants_agree(names, erased):
    assert agree(*phenobarb(*names), erased=erased)


def test_fifteen_refitted_infants_are_enough(rng):
    one, other = map(summary, phenobarb("test", "all_subjects"))
    for _ in range(50):
        rows = refits.some_rows(rng, len(one), FEWEST_TO_TELL)
        assert rows_agree(one[rows], other[rows])


def test_a_refit_needs_no_model_in_common():
    one, other = phenobarb("test", "test_refitted")
    assert agree(refits.models_of(one, [1, 3]), refits.models_of(other, [2, 4, 5]))


def test_a_refit_on_a_flipped_scale_agrees():
    one, other = phenobarb("test", "test_refitted")
    assert agree(one, content(-2 * other.values))


@pytest.mark.parametrize("study", ["phenobarb", "remifentanil"])
@pytest.mark.parametrize("offset", [0, 1])
def test_other_subjects_of_one_study_do_not_agree(study, offset):
    one, other = (read(EXAMPLES / study / name)[0] for name in ("stacking.csv", "test.csv"))
    assert not agree(rows_of(one, range(offset, one.n_rows)), other)


@needs_reference_data
@pytest.mark.parametrize(
    "case", ["glass", "digits", "forest_fires", "wells", "pk_remifentanil_conditional"]
)
def test_real_splits_in_the_same_kind_of_order_do_not_agree(case):
    assert not agree(*(read(DATA / case / name)[0] for name in ("stacking.csv", "test.csv")))


@needs_reference_data
@pytest.mark.parametrize("name", ["stacking.csv", "test.csv"])
def test_records_added_up_agree_with_their_subjects(name):
    paths = DATA / "pk_remifentanil_conditional" / name, DATA / "pk_remifentanil" / name
    assert rows_agree(*refits.summed_and_subjects(*paths))


@pytest.mark.parametrize("family", refits.REFITS + refits.SORTED_REFITS)
def test_simulated_refits_agree(rng, family):
    assert all(agree(*family(rng, 200)) for _ in range(3))


@pytest.mark.parametrize("family", refits.HONEST)
def test_other_units_laid_out_alike_do_not_agree(rng, family):
    assert not any(agree(*family(rng, n)) for n in (20, 40, 100, 700) for _ in range(8))


def test_a_refit_is_found_behind_rows_that_tell_nothing(rng):
    level = np.r_[np.zeros(3000), rng.normal(size=3000)]
    noisy = level * rng.uniform(0.8, 1.2, len(level))
    assert agree(content(level[:, None]), content(noisy[:, None]))


def test_a_pattern_that_all_subjects_share_does_not_count(rng):
    # Labels in no order, so that neighbours cannot stand in for them.
    strata = rng.integers(8, size=120)
    one, other = (content(strata[:, None] + rng.normal(size=(120, 3))) for _ in range(2))
    assert agree(one, other)
    assert not agree(one, other, strata=strata)


@pytest.mark.parametrize("n_labels", [8, 80])
def test_a_refit_agrees_within_its_strata(rng, n_labels):
    assert agree(*refits.mixed_model_scores(rng, 80), strata=np.arange(80) % n_labels)


def test_trying_many_pairings_takes_more_evidence(rng):
    pair = refits.mixed_model_scores(rng, 20)
    assert agree(*pair)
    assert not agree(*pair, n_tests=10**30)


def test_the_same_rare_outcomes_agree(rng):
    y = (rng.random(200) < 0.04) * 1.0
    assert rows_agree(outcomes_only(y), outcomes_only(y))


def test_one_event_in_the_same_place_is_chance():
    y = np.eye(100)[30]
    assert not rows_agree(outcomes_only(y), outcomes_only(y))


def test_the_same_sorted_outcomes_agree_after_rounding(rng):
    y = np.sort(rng.gamma(2, 500, FEWEST_TO_TELL))
    assert rows_agree(outcomes_only(y), outcomes_only(np.char.mod("%.6g", y).astype(float)))


def test_outcomes_that_count_the_rows_do_not_agree():
    y = np.arange(100) / 10
    assert not rows_agree(outcomes_only(y), outcomes_only(y))


def test_outcomes_that_vary_by_less_than_rounding_do_not_agree(rng):
    assert not rows_agree(*(outcomes_only(1e6 + rng.random(100)) for _ in range(2)))


def test_a_feature_that_one_side_lacks_is_left_out(rng):
    one, other = refits.regression_predictions(rng, 50)
    assert agree(one, other.with_columns({"y": None}))


@pytest.mark.parametrize("n", [0, 1, 2, 8, 15, 600])
@pytest.mark.parametrize("value", [0.0, 1e-300, 1e100, -np.inf])
def test_constant_rows_never_agree(n, value):
    table = content(np.full((n, 3), value), y=np.full(n, value))
    assert not agree(table, table, strata=np.zeros(n, dtype=np.intp))


def test_infinite_summaries_do_not_agree_by_themselves(rng):
    assert not rows_agree(*rng.choice([-np.inf, 0, np.inf], (2, 50, 3)))


def test_summaries_are_finite_even_when_added_up():
    values = np.array([[-np.inf, -np.inf], [-np.inf, -1], [1e100, -1e100]])
    summaries = summarise_rows(values, np.full(3, 1e100), is_prediction=False, has_levels=True)
    assert np.isfinite(summaries * np.float32(10**6)).all()


def test_summaries_do_not_depend_on_the_order_of_models(rng):
    values = rng.normal(size=(30_000, 5))
    reordered = summary(content(values[:, ::-1]))
    np.testing.assert_allclose(summary(content(values)), reordered, atol=1e-6)


def test_a_trace_keeps_only_the_spread(rng):
    table = content(rng.normal(size=(10, 4)))
    expected = summary(table) * [np.nan, 1, np.nan]
    np.testing.assert_allclose(summary(table, erased=True), expected, rtol=1e-6)
