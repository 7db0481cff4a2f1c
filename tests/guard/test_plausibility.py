"""Wrong test sets are named, and honest ones pass."""

import re
from itertools import combinations, product

import numpy as np
import pytest

from stackledger.domain.guard.plausibility import likely_mistake
from tests.guard import wrong_test_sets as sets
from tests.guard.wrong_test_sets import sample
from tests.harness import scores
from tests.reference import DATA, ROOT, needs_reference_data

pytestmark = pytest.mark.filterwarnings("error")


def example(case):
    folder = ROOT / "examples" / "data" / case
    return sets.read(folder / "stacking.csv"), sets.read(folder / "test.csv")


def forecasts(seed, n=300, level=10):
    rng = np.random.default_rng(seed)
    truth = rng.normal(level, 2, n)
    return sample(truth[:, None] + rng.normal(0, 0.5, (n, 3)), truth + rng.normal(size=n))


def probabilities(seed, n=300):
    return sample(np.log(np.random.default_rng(seed).beta(4, 2, (n, 3))))


def cause(stacking, test, mistake, column=1):
    return likely_mistake(stacking, sets.wrong_versions(test, column)[mistake])


@pytest.fixture(scope="module")
def real_pairs():
    return sets.real_pairs()


@pytest.mark.parametrize("case", ["remifentanil", "phenobarb"])
def test_the_examples_pass_in_both_directions(case):
    stacking, test = example(case)
    assert likely_mistake(stacking, test) is None
    assert likely_mistake(test, stacking) is None


@pytest.mark.parametrize("case", ["remifentanil", "phenobarb"])
@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("sign flipped", "sign flipped"),
        ("-2LL as log density", "times -2"),
        ("log density as -2LL", "times -1/2"),
        ("doubled", "times about 2"),
        ("halved", "times about 1/2"),
        ("logs to base 10", "base 10"),
        ("density as log", "densities are declared as log_density"),
        ("loss as density", "declared as density"),
        ("other units", "other units"),
    ],
)
def test_a_wrong_scale_is_named_from_twenty_subjects(case, mistake, words):
    assert words in cause(*example(case), mistake)


def test_the_mistake_may_be_the_stacking_sets():
    stacking = probabilities(1)
    stacking = stacking._replace(values=np.exp(stacking.values))
    assert "the stacking set's probabilities" in likely_mistake(stacking, probabilities(2))


def test_the_model_without_its_constant_is_named():
    assert "for 'wt_add' look shifted" in cause(
        *example("phenobarb"), "constant missing, one model"
    )


@pytest.mark.parametrize("column", [0, 1])
def test_of_two_models_the_one_that_moved_is_named(column):
    stacking, test = (sets.with_models(one, [1, 2]) for one in example("remifentanil"))
    test.values[:, column] += 45
    assert f"for {test.models[column]!r} look shifted" in likely_mistake(stacking, test)


def test_a_classifier_scored_in_sample_is_named():
    found = cause(probabilities(1), probabilities(2), "scores in-sample, one model")
    assert "'m1'" in found
    assert "trained on the test rows" in found


def test_votes_show_a_factor_in_a_small_set():
    rng = np.random.default_rng(1)
    stacking, test = (sample(sets.log(rng.binomial(7, rng.random((n, 1))) / 7)) for n in (40, 20))
    assert likely_mistake(stacking, test) is None
    assert "times about 2" in cause(stacking, test, "doubled", column=0)


def test_record_counts_tell_longer_profiles_from_a_factor():
    stacking, test = (sample(k * scores(k, 200), record_counts=np.full(200, k)) for k in (10, 20))
    assert likely_mistake(stacking, test) is None
    assert likely_mistake(stacking, test._replace(record_counts=None))


def test_many_records_of_few_subjects_prove_little():
    stacking, test = sample(scores(1, 600)), sample(2 * scores(2, 600))
    assert likely_mistake(stacking, test)
    assert likely_mistake(stacking._replace(n_units=5), test._replace(n_units=5)) is None


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("predictions flipped", "sign flipped"),
        ("predictions logged", "log scale"),
        ("predictions doubled, one model", "for 'm1' look like the stacking set's doubled"),
        ("predictions in thousands", "predictions are of another size"),
        ("outcomes times 1,000", "outcomes are of another size"),
        ("both times 1,000", "other units"),
        ("predictions shifted, one model", "for 'm1' are far above"),
        ("predictions in-sample", "trained on the test rows"),
    ],
)
def test_wrong_predictions_are_named(mistake, words):
    assert words in cause(forecasts(1), forecasts(2), mistake)


def test_a_level_that_doubles_in_outcomes_and_predictions_passes():
    assert likely_mistake(forecasts(1), forecasts(2, level=20)) is None


def test_a_small_difference_passes_however_significant():
    assert likely_mistake(sample(scores(1, 1500)), sample(0.8 * scores(2, 1500))) is None


@pytest.mark.parametrize("family", sets.FAMILIES)
def test_honest_drift_passes(family):
    rng = np.random.default_rng(1)
    assert not any(likely_mistake(*sets.honest_pair(rng, family)) for _ in range(50))


def test_unrelated_draws_pass():
    draws = [sample(scores(seed)) for seed in range(30)]
    assert not any(likely_mistake(*pair) for pair in combinations(draws, 2))


def test_toy_matrices_pass():
    stacking = sample([[-1, -2], [-2, -1], [-1.5, -1.2], [-1, -3], [-2, -2]])
    assert likely_mistake(stacking, sample(stacking.values[::-1] * 9.7)) is None


@pytest.mark.parametrize("n_models", [1, 2, 3])
def test_degenerate_input_neither_warns_nor_raises(n_models):
    for n, old, new in product([1, 40], *2 * [[0, -1, 1e100, -1e100, 1e-300, -np.inf]]):
        pair = [sample(np.full((n, n_models), value)) for value in (old, new)]
        found = [likely_mistake(*pair)]
        for y in (0.0, 1e100) if np.isfinite([old, new]).all() else ():
            found.append(likely_mistake(*(one._replace(y=np.full(n, y)) for one in pair)))
        assert old != new or not any(found)


def test_a_cause_is_one_sentence_without_figures_of_the_test_set():
    for stacking, test in (example("phenobarb"), (forecasts(1), forecasts(2))):
        for wrong in sets.wrong_versions(test, 1).values():
            words = re.sub(r"'\w+'", "", likely_mistake(stacking, wrong))
            assert set(re.findall(r"\d+", words)) <= {"1", "2", "10"}
            assert words.index(".") == len(words) - 1
            assert "untouched" not in words


@needs_reference_data
def test_no_real_pair_is_stopped(real_pairs):
    for case, (stacking, test) in real_pairs.items():
        assert likely_mistake(stacking, test) is None, case
        assert likely_mistake(test, stacking) is None, case


@needs_reference_data
def test_every_wrong_scale_of_a_real_test_set_is_stopped(real_pairs):
    for case, (stacking, test) in real_pairs.items():
        mistakes = sets.SCORE_MISTAKES if test.y is None else sets.PREDICTION_MISTAKES
        for name, mistake in mistakes.items():
            wrong = sets.spoiled(test, mistake)
            assert wrong is None or likely_mistake(stacking, wrong), (case, name)


@needs_reference_data
def test_real_probabilities_declared_as_logs_are_named(real_pairs):
    found = likely_mistake(real_pairs["glass"][0], sets.read(DATA / "glass" / "test.csv"))
    assert "probabilities or densities are declared as log_density" in found


@needs_reference_data
def test_the_real_models_without_a_jacobian_are_named():
    wrong = sets.read(DATA / "pk_remifentanil" / "stacking_missing_jacobian.csv")
    found = likely_mistake(example("remifentanil")[1], wrong)
    assert "for 'cmt2_cov_logt4' and 'cmt3_lognormal' look shifted" in found


@needs_reference_data
def test_real_concentrations_in_other_units_are_stopped():
    wrong = sets.read(DATA / "pk_remifentanil" / "stacking_mol_per_litre.csv")
    assert "Its log densities look shifted" in likely_mistake(example("remifentanil")[1], wrong)


@needs_reference_data
def test_a_month_after_the_lockdown_passes():
    assert likely_mistake(*sets.electric_load(150, 30)) is None
