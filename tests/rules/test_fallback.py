"""When a task moves to another route by itself, which routes can take it, and what is kept for the way back."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from dsh_gauge.core.failures.failure import Failure
from dsh_gauge.core.tasks.blockers import Balance, Outage, Peak, Quota, Rate
from dsh_gauge.core.tasks.decide import decide
from dsh_gauge.core.tasks.decisions import Held, Manual, Move, NeedsMoney, Until
from dsh_gauge.core.tasks.facts import Choice
from dsh_gauge.core.tasks.fallback import can_pay, is_false_start, most_tokens
from dsh_gauge.core.tasks.standing import Detour, Standing, after_move, after_report
from tests.support.facts import at
from tests.support.tasks import (
    HOME,
    HOUR,
    OTHER,
    SCRIPT,
    TASK_CAP,
    TRY,
    asked,
    budget,
    held,
    parked,
    paused,
    payer,
    refused,
    report,
    settings,
    trying,
    with_wait,
    world,
)

OWN, SPARE = Choice(HOME, "flash"), Choice(OTHER, "glm-5")


def dry(second=0, **fields):
    return world(second, payer("critical"), fallback=SPARE, **fields)


def test_a_models_name_is_its_route_and_all_that_follows_the_first_slash():
    choice = Choice.named("openrouter/z-ai/glm-5")
    assert (choice, choice.name) == (Choice("openrouter", "z-ai/glm-5"), "openrouter/z-ai/glm-5")


@pytest.mark.parametrize("task", [paused(Balance()), parked(Balance("handoff")), paused(Quota(), place=SCRIPT)])
def test_a_task_with_no_money_or_quota_moves_at_once(task):
    assert decide(task, dry()) == Move(SPARE)


def test_an_outage_is_a_reason_to_move_once_it_has_lasted_two_minutes():
    task = refused(paused(Outage()), 115)
    assert decide(task, dry(119)) == Until(at(130), "retry")
    assert decide(task, dry(120)) == Move(SPARE)


@pytest.mark.parametrize("blocker", [Rate(at(2 * HOUR)), TASK_CAP, Peak()])
def test_throttling_and_the_users_own_limits_send_no_conversation_elsewhere(blocker):
    assert isinstance(decide(paused(blocker), dry(HOUR, budget=budget(5, "day"), peak_ends_at=at(2 * HOUR))), Until)


def test_no_task_moves_that_is_held_asked_for_due_or_left_to_the_user():
    task = parked(Balance("handoff"))
    assert decide(held(task), dry()) == Held("user")
    assert decide(asked(task), dry()) == NeedsMoney()
    assert decide(task, dry(rules=settings(enabled=False))) == Manual()
    assert decide(task, world(0, payer("ok"), fallback=SPARE)) == TRY


def test_a_root_session_finishes_its_handoff_before_its_task_moves():
    assert decide(paused(Balance("subagents")), dry()) == NeedsMoney()
    assert decide(paused(Balance("subagents"), in_turn=False), dry()) == Move(SPARE)
    assert decide(paused(Balance("subagents"), route="kimi"), dry(route="kimi")) == Move(SPARE)


@pytest.mark.parametrize(("window", "most"), [(32_768, 24_576), (1_000_000, 900_000), (200_001, 180_001)])
def test_a_conversation_needs_room_to_grow_in_the_new_window(window, most):
    assert most_tokens(window) == most


def test_a_route_that_is_critical_used_up_too_poor_or_at_its_peak_cannot_pay():
    assert can_pay(world(), [])
    assert not can_pay(world(0, payer("critical")), [])
    assert not can_pay(world(0, payer(is_used_up=True)), [])
    assert not can_pay(world(shortfall=Decimal(1)), [])
    assert not can_pay(world(peak_ends_at=at(9)), [])


@pytest.mark.parametrize(("blocker", "due"), [(Balance(), 15), (Quota(at(100)), 105), (Outage(), 5)])
def test_a_route_that_has_stopped_a_task_can_pay_only_once_it_is_due_for_a_try(blocker, due):
    waits = paused(blocker).waits.values()
    assert [can_pay(world(second), waits) for second in (due - 1, due)] == [False, True]


def test_a_throttled_route_can_pay_and_one_that_is_still_being_read_cannot():
    assert can_pay(world(), paused(Rate()).waits.values())
    assert not can_pay(world(HOUR, payer(unread=True)), paused(Balance()).waits.values())


def test_a_session_remembers_its_own_model_and_the_wait_on_each_route_that_it_left():
    first, second = refused(paused(Outage()), 5).waits[HOME], paused(Quota(), route=OTHER).waits[OTHER]
    standing = after_move(after_move(Standing(), OWN, first), SPARE, second)
    assert standing.detour == Detour(OWN, {HOME: first, OTHER: second})


def test_the_wait_that_is_left_behind_keeps_no_try_and_no_request():
    task = paused(Quota())
    busy = with_wait(trying(asked(task), 1), asked_by="person", hurried=True)
    assert after_move(Standing(), OWN, busy.waits[HOME]).detour.left == task.waits


def test_each_time_that_a_route_is_left_again_the_way_back_takes_longer():
    wait, standing, counts = paused(Balance()).waits[HOME], Standing(), []
    for probes in (0, 0, 5):
        standing = after_move(standing, OWN, replace(wait, probes=probes))
        counts.append((standing.detour.left[HOME].tries, standing.detour.left[HOME].probes))
    assert counts == [(0, 0), (1, 1), (2, 5)]


def test_a_session_goes_back_unless_the_user_has_picked_a_model_since():
    standing = after_move(after_report(Standing(), report(picks=2)), OWN, paused(Quota()).waits[HOME])
    assert after_report(standing, report(picks=2, typed=1)).detour == standing.detour
    assert after_report(standing, report(opening="next")).detour == standing.detour
    assert after_report(standing, report(picks=3)).detour is None
    assert after_report(standing, report(opening="next", picks=1)).detour is None


@pytest.mark.parametrize("blocker", [Rate(), Outage()])
def test_a_task_that_waits_on_a_fallback_goes_home_at_once_but_not_to_another_fallback(blocker):
    to = Choice(OTHER, "model")
    assert decide(paused(blocker), world(fallback=to, is_way_home=True)) == Move(to)
    assert isinstance(decide(paused(blocker), world(fallback=to)), Until)


def test_a_fallback_that_is_no_longer_named_gets_no_further_try():
    to = Choice(OTHER, "model")
    revoked = world(HOUR, fallback=to, is_revoked=True)
    assert decide(paused(Rate()), revoked) == decide(asked(paused(Rate())), revoked) == Move(to)
    assert decide(held(paused(Rate())), revoked) == Held("user")


def test_only_the_first_call_on_a_fallback_shows_that_it_cannot_take_the_task():
    away, bad_key = Detour(Choice(OTHER, "model"), {}), Failure("Invalid API key")
    first = trying(paused(Balance()), 1).waits[HOME]
    assert is_false_start(away, first, bad_key)
    assert not is_false_start(Detour(Choice(HOME, "model"), {}), first, bad_key)
    assert not is_false_start(away, paused(Balance()).waits[HOME], bad_key)
    assert not is_false_start(away, replace(first, trial=replace(first.trial, answered=True)), bad_key)
    assert not is_false_start(away, replace(first, blocker=Peak()), bad_key)
    assert not is_false_start(away, first, Failure("Too long", code="CONTEXT_WINDOW_EXCEEDED"))
