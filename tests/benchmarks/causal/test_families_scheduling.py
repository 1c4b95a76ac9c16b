from random import Random

import pytest

from benchmarks.causal.families.graph import resolve, solve
from benchmarks.causal.families.scheduling import make_task


@pytest.fixture(params=range(5))
def task(request):
    return make_task(Random(request.param))


@pytest.fixture
def bookings(task):
    values = solve(task.operations, task.open_world())
    return [
        {name: resolve(value, values) for name, value in op.arguments.items()}
        for op in task.operations
        if op.unit == "booking"
    ]


def succeeds(task, bookings):
    world = task.open_world()
    for booking in bookings:
        assert not world.call("book_room", booking).error
    return world.succeeded(task.answer)


def test_each_meeting_is_booked_once_in_any_order(task, bookings):
    assert succeeds(task, bookings[::-1])
    assert not succeeds(task, bookings[1:])
    assert not succeeds(task, [*bookings, bookings[0]])


@pytest.mark.parametrize("name", ["team", "day", "start", "room", "seats"])
def test_a_booking_that_breaks_a_constraint_fails(task, bookings, name):
    first, *rest = bookings
    assert not succeeds(task, [{**first, name: task.lookalike(first[name], Random(0))}, *rest])


def test_a_booked_room_is_no_longer_offered(task, bookings):
    booking, world = bookings[0], task.open_world()
    rule = next(op.rules[0] for op in task.operations if op.unit == "room")
    search = {**booking, rule.argument: rule.value}
    assert world.call("find_room", search).value == booking["room"]
    world.call("book_room", booking)
    assert world.call("find_room", search).value != booking["room"]
