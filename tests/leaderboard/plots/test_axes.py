from datetime import date

import pytest

from leaderboard.plots.axes import cost_axis, count_axis, date_axis, share_axis


@pytest.mark.parametrize(
    ("shares", "ticks"),
    [
        ([0.27, 0.3], "0% 10% 20% 30%"),
        ([1], "0% 20% 40% 60% 80% 100%"),
        ([-0.12, 0.25], "−20% −10% 0% 10% 20% 30%"),
        ([0], "0% 1%"),
    ],
)
def test_shares_have_round_ticks_that_take_in_zero(shares, ticks):
    assert list(share_axis("", shares).ticks.values()) == ticks.split()


@pytest.mark.parametrize(("most", "ticks"), [(1, "0 1"), (7, "0 2 4 6 8"), (5200, "0 2k 4k 6k")])
def test_counts_have_whole_ticks(most, ticks):
    assert list(count_axis("", [most]).ticks.values()) == ticks.split()


def test_no_cost_stands_before_a_break_in_a_log_scale():
    axis = cost_axis("", [0, 0.02, 7])
    assert list(axis.ticks.values()) == ["$0", "$0.01", "$0.1", "$1", "$10"]
    assert 0 < axis.place(0) < axis.broken_at < axis.place(0.01)
    assert axis.place(1) - axis.place(0.1) == pytest.approx(axis.place(10) - axis.place(1))


def test_a_single_day_stands_in_the_middle():
    day = date(2026, 3, 2)
    axis = date_axis("", day, day)
    assert (axis.ticks, axis.place(day.toordinal())) == ({day.toordinal(): "2 Mar 2026"}, 0.48)
