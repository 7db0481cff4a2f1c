from dataclasses import replace

import numpy as np
import pytest

from stackledger.domain.overlap.links import Links
from tests.harness import scores
from tests.overlap import splits
from tests.overlap.splits import content, rows_of, shared_units


def by_name(function):
    return function.__name__


@pytest.mark.parametrize("family", splits.CONTINUOUS + splits.COARSE, ids=by_name)
def test_honest_splits_share_nothing(family):
    rng = np.random.default_rng(11)
    assert not any(shared_units(*splits.honest_split(rng, family, 1000)) for _ in range(40))


@pytest.mark.parametrize("disguise", splits.DISGUISES)
def test_every_disguise_is_caught_on_continuous_data(disguise):
    rng = np.random.default_rng(12)
    for family in splits.CONTINUOUS:
        assert shared_units(*splits.disguised_pair(rng, family, splits.DISGUISES[disguise], 500))


@pytest.mark.parametrize("family", splits.COARSE, ids=by_name)
@pytest.mark.parametrize("disguise", [splits.shuffled, splits.hidden_among_others], ids=by_name)
def test_coarse_rows_are_caught_whole_or_in_order(family, disguise):
    copy, original = splits.disguised_pair(np.random.default_rng(13), family, disguise)
    assert shared_units(copy, original).flipped().n_rows == original.n_rows


@pytest.mark.parametrize("disguise", [splits.shuffled, splits.rounded, splits.rows_shifted])
@pytest.mark.parametrize("n_shared", [1, 3, 40])
def test_exactly_the_shared_rows_are_linked(disguise, n_shared):
    rng = np.random.default_rng(n_shared)
    both = splits.independent(rng, 400, 5)
    copy = disguise(rng, rows_of(both, range(200 - n_shared, 400)), None)
    links = shared_units(rows_of(both, range(200)), copy)
    assert sorted(links.rows) == list(range(200 - n_shared, 200))
    assert links.flipped().n_rows == n_shared


@pytest.mark.parametrize(
    ("family", "n_models", "n_exact", "n_rounded"),
    [
        (splits.independent, 10, 1, 5),
        (splits.independent, 2, 1, 100),
        (splits.on_a_curve, 2, 5, 5000),
        (splits.on_a_curve, 10, 5, 5000),
    ],
)
def test_large_crowded_matrices(family, n_models, n_exact, n_rounded):
    rng, n = np.random.default_rng(6), 10_000
    both = family(rng, 2 * n, n_models)
    first = rows_of(both, range(n))

    def sharing(n_shared):
        return rows_of(both, n - n_shared + rng.permutation(n))

    assert not shared_units(first, sharing(0))
    assert not shared_units(first, splits.rounded(rng, sharing(0), None))
    assert sorted(shared_units(first, sharing(n_exact)).rows) == list(range(n - n_exact, n))
    linked = shared_units(first, splits.rounded(rng, sharing(n_rounded), None)).rows
    assert set(linked) >= set(range(n - n_rounded, n))


def test_rows_are_all_found_when_only_some_are_shifted():
    original = splits.independent(np.random.default_rng(1), 50, 4)
    copy = content(original.values + np.arange(50)[:, None])
    assert shared_units(copy, original).n_rows == 50


def test_a_refitted_model_under_its_old_name_does_not_hide_the_others():
    rng = np.random.default_rng(2)
    original = splits.independent(rng, 60, 4)
    values = original.values.copy()
    values[:, 0] += rng.normal(0, 0.1, 60)
    assert shared_units(content(values), original).n_rows == 60


@pytest.mark.parametrize("with_ids", [True, False])
def test_records_are_the_same_units_as_their_sums(with_ids):
    records, sums = splits.records_and_sums(np.random.default_rng(3), splits.independent, with_ids)
    assert shared_units(records, sums, stored_unit="subject").n_rows == records.n_rows
    assert shared_units(sums, records, new_unit="subject").n_rows == sums.n_rows


def test_the_same_outcomes_in_order_reveal_refitted_models():
    rng = np.random.default_rng(4)
    first, second = splits.regression(rng, 40, 3), splits.regression(rng, 40, 2)
    assert shared_units(replace(second, y=first.y, models=("p", "q")), first)
    assert not shared_units(second, first)


@pytest.mark.parametrize(
    "y",
    [
        np.zeros(200),
        np.repeat([0.0, 1], 100),
        np.tile([0.0, 1, 2, 3], 50),
        np.tile([0.5, 1, 2.5, 5, 10, 25, 50, 100], 3),
    ],
)
def test_constant_sorted_or_cyclic_outcomes_prove_nothing(y):
    rng = np.random.default_rng(5)
    first, second = (replace(splits.regression(rng, len(y), 3), y=y) for _ in range(2))
    assert not shared_units(first, second)


@pytest.mark.parametrize("transform", [np.log, lambda p: np.round(np.log(p), 6)])
def test_hand_typed_matrices_may_share_a_row(transform):
    stacking = [[0.8, 0.2], [0.3, 0.6], [1 / 3, 2 / 3]]
    test = [[0.8, 0.2], [1 / 3, 2 / 3], [0.5, 0.9], [0.1, 0.4]]
    assert not shared_units(content(transform(stacking)), content(transform(test)))


@pytest.mark.parametrize("n_rows", [3, 10, 500])
def test_models_that_differ_by_a_constant_do_not_make_all_rows_alike(n_rows):
    first, second = -np.random.default_rng(7).gamma(2, size=(2, n_rows, 1)) - [0, 0.001]
    assert not shared_units(content(first), content(second))
    assert shared_units(content(first), content(first[::-1])).n_rows == n_rows


@pytest.mark.parametrize("erased", [False, True])
def test_matrices_of_one_to_three_rows_share_exactly_their_common_rows(erased):
    rng = np.random.default_rng(9)
    for seed in range(300):
        values = scores(seed, 6, 5)
        new, stored = (rng.choice(6, rng.integers(1, 4), replace=False) for _ in range(2))
        shifted = values[new] + rng.choice([0, np.sqrt(2)])
        links = shared_units(content(shifted), content(values[stored]), erased=erased)
        assert set(new[links.rows] if links else ()) == set(new) & set(stored), seed


@pytest.mark.parametrize("n_rows", [30, 3000])
def test_every_copy_of_a_doubled_matrix_is_linked(n_rows):
    rng = np.random.default_rng(8)
    original = splits.independent(rng, n_rows, 3)
    links = shared_units(rows_of(original, rng.permutation(2 * n_rows) % n_rows), original)
    assert (links.n_rows, links.flipped().n_rows) == (2 * n_rows, n_rows)


def test_links_survive_storage_and_carry_marks_across():
    links = Links(*map(np.array, ([0, 4, 5], [0, 1, 1], [2, 3], [1, 0])))
    stored = Links.from_bytes(links.to_bytes())
    marked = stored.carry(np.array([False, False, True, False]), 6)
    assert np.flatnonzero(marked).tolist() == [4, 5]
