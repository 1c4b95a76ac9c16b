from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.comparisons import Difference, coarsened, compare, p_text, sentence


def table(only_a, only_b, items):
    same = [0] * (items - only_a - only_b)
    a, b = [1] * only_a + [0] * only_b + same, [0] * only_a + [1] * only_b + same
    return a, b, [str(n) for n in range(items)]


@pytest.mark.parametrize("items", [20, 58])
def test_independent_items_get_mcnemars_exact_test_and_an_interval_that_agrees(items):
    for only_a in range(items + 1):
        for only_b in range(min(only_a, items - only_a) + 1):
            d = compare(*table(only_a, only_b, items))
            assert -1 <= d.low <= d.difference <= d.high <= 1 and d.low < d.high
            assert d.is_significant == (d.low > 0)
            if only_a % 5 == 1:
                assert d.p_value == pytest.approx(binomtest(only_a, only_a + only_b).pvalue)
                assert d.test == "mcnemar"


def test_methods_that_never_differ_still_leave_room_for_a_difference():
    d = compare(*table(0, 0, 20))
    assert (d.difference, d.p_value) == (0, 1)
    assert (d.low, d.high) == pytest.approx((-0.126, 0.126), abs=0.001)


def test_swapping_the_sides_mirrors_the_result():
    a, b, groups = table(10, 2, 40)
    d, swapped = compare(a, b, groups), compare(b, a, groups)
    assert (swapped.low, swapped.high, swapped.p_value) == (-d.high, -d.low, d.p_value)
    assert (d.favours_a, swapped.favours_a) == (True, False)


def test_copies_of_an_item_add_no_certainty():
    a, b, groups = table(8, 2, 30)
    once, thrice = compare(a, b, groups), compare(a * 3, b * 3, groups * 3)
    assert thrice.model_dump() == pytest.approx(
        once.model_dump() | {"test": "clustered", "items": 90}
    )


def test_a_difference_that_the_test_finds_has_no_interval_across_zero():
    a, b, groups = table(7, 0, 58)
    groups[-20:] = ["large"] * 20
    assert (compare(a, b, groups).favours_a, compare(a, b, groups).low) == (True, 0)
    assert compare(b, a, groups).high == 0


def test_one_question_can_show_nothing():
    assert compare([1] * 30, [0] * 30, ["q"] * 30).p_value == 1


def test_unequal_groups_come_close_to_flipping_every_sign():
    gaps = np.array([3, 2, 2, 2, 1, 1, 1, 1, 1, 1, -1, -1, -1])
    totals = np.array(list(product((-1, 1), repeat=len(gaps)))) @ gaps
    groups = [str(n) for n, gap in enumerate(gaps) for _ in range(abs(gap))]
    signs = np.repeat(np.sign(gaps), abs(gaps))
    exact = np.mean(abs(totals) >= gaps.sum())
    assert exact <= compare(signs > 0, signs < 0, groups).p_value <= 1.7 * exact


def test_real_scores_may_be_on_any_scale():
    rng, groups = np.random.default_rng(0), [str(n) for n in range(50)]
    a, b = rng.normal(1, 1, 50), rng.normal(0, 1, 50)
    d, scaled = compare(a, b, groups), compare(100 * a, 100 * b, groups)
    assert d.difference == pytest.approx(a.mean() - b.mean())
    assert d.favours_a and d.test == "clustered"
    assert (scaled.low, scaled.p_value) == pytest.approx((100 * d.low, d.p_value))


@pytest.mark.parametrize("bad", [([], [], []), ([1], [0], "xy"), ([np.nan], [0], "x")])
def test_scores_must_be_finite_and_match_the_items(bad):
    with pytest.raises(ValueError, match="one finite score"):
        compare(*bad)


@pytest.mark.parametrize(("p", "bound"), [(0, 0.001), (0.002, 0.01), (0.05, 0.05), (0.051, 1)])
def test_coarse_figures_round_outwards_and_keep_the_verdict(p, bound):
    d = Difference(difference=0.1, low=-0.012, high=0.15, p_value=p, test="mcnemar", items=43)
    coarse = coarsened(d)
    assert (coarse.low, coarse.high, coarse.p_value, coarse.is_coarse) == (-0.05, 0.15, bound, True)
    assert coarse.is_significant == d.is_significant
    assert coarsened(coarse) == coarse


def test_the_sentence_follows_the_test_and_speaks_from_the_side_ahead():
    def said(d):
        return sentence(d, "Ant", "Bee", "Step")

    assert said(compare(*table(0, 7, 58))) == (
        "Bee is better than Ant on Step, by 12.1 points "
        "(95% interval 2.3 to 21.0 points, p = 0.016)."
    )
    assert said(coarsened(compare(*table(13, 8, 58)))) == (
        "Ant is 8.6 points ahead of Bee on Step, but on 58 items that could be chance "
        "(95% interval −10 to 25 points, p > 0.05)."
    )
    assert said(compare(*table(3, 3, 58))).startswith("Ant and Bee score the same on Step")


def test_a_p_value_just_over_the_line_is_not_shown_on_it():
    d = Difference(difference=0.1, low=0, high=0.2, p_value=0.0503, test="mcnemar", items=58)
    assert p_text(d) == "p > 0.05"
