from hypothesis import given
from hypothesis import strategies as st

from vidtell.analysis.views import View, spread


def views_of(lengths, likes=None):
    views, start = [], 0
    for index, length in enumerate(lengths):
        views.append(View(start=start, end=start + length, frames=[start], like=(likes or {}).get(index)))
        start += length
    return views


def test_a_budget_is_spread_to_the_end():
    assert [view.start for view in spread(views_of([2] * 100), 10)] == list(range(0, 200, 22))


def test_a_flurry_of_short_views_does_not_take_the_budget():
    starts = [view.start for view in spread(views_of([1] * 50 + [50] * 4), 5)]
    assert starts == [0, 50, 100, 150, 200]


def test_likeness_survives_the_loss_of_the_original():
    sampled = spread(views_of([2] * 5, {2: 1, 4: 1}), 3)
    assert [(view.start, view.like) for view in sampled] == [(0, None), (4, None), (8, 1)]


@given(st.lists(st.integers(1, 100), max_size=40), st.integers(1, 50))
def test_the_budget_is_used_in_order_and_reaches_the_last_view(lengths, budget):
    views = views_of(lengths)
    sampled = spread(views, budget)
    starts = [view.start for view in sampled]
    assert len(sampled) == min(budget, len(views))
    assert starts == sorted(set(starts))
    assert budget == 1 or sampled[-1:] == views[-1:]
