"""One-shot runs, in the real Harness's `headless` profile."""

import time
from decimal import Decimal

from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say
from tests.support.stack import snapshots
from tests.support.stories import DOWN, run_dry


def script(own, *replies):
    """The first step of a run races the first reading, so the model begins by taking a moment."""
    queue = [lambda _: time.sleep(1) or Call(), *replies]

    def reply(request):
        next_reply = queue.pop(0) if queue else Say()
        return next_reply(request) if callable(next_reply) else next_reply

    own.provider.script = reply
    return own.gauge.start()


def test_a_script_fails_for_money_is_held_and_wait_serves_it(own):
    script(own, Call(), run_dry(own))
    failed = own.harness.run_headless("work")
    assert failed.returncode == 1 and "Insufficient Balance" in failed.stderr
    assert "¥42.50 left" in snapshots(own.provider.requests[2].new_texts)[0]
    [task] = wait_for(lambda: own.gauge.status().tasks)
    assert (task.state, task.profile) == ("held", "headless")
    assert task.command in own.gauge.run("status")
    assert "belongs to a script" in own.gauge.run("resume", task.session, code=1)
    own.harness.start()
    own.connected().gauge.run("wait", "--timeout", "1", code=124)
    own.provider.balance = 10
    own.gauge.run("wait", "--route", "deepseek-official", "--timeout", "30")
    assert len(own.provider.requests) == 3
    assert own.harness.run_headless(*task.command.split()[2:]).returncode == 0
    own.gauge.gone(task.session)


def test_a_script_pauses_through_an_outage_and_says_why(own):
    script(own, DOWN)
    with own.harness.start_headless("work") as run:
        [task] = wait_for(lambda: own.gauge.status().tasks)
        assert (task.state, task.command, task.paused) == ("waiting", None, True)
        output, errors = run.communicate(timeout=60)
    assert (run.returncode, output.strip()) == (0, "Done.")
    assert errors.count("dsh-gauge: waiting (Provider unreachable: Internal server error)") == 1


def test_a_script_can_wait_for_money_like_any_session(own):
    script(own, run_dry(own)).run("config", "set", "resume.scripts", "wait")
    with own.harness.start_headless("work") as run:
        wait_for(lambda: [task for task in own.gauge.status().tasks if task.wait == "top_up"])
        own.set_balance("10")
        run.communicate(timeout=60)
    assert run.returncode == 0 and len(own.provider.requests) == 3


def test_a_script_can_be_told_never_to_wait(own):
    script(own, DOWN).run("config", "set", "resume.scripts", "fail")
    assert own.harness.run_headless("work").returncode == 1
    [task] = wait_for(lambda: [task for task in own.gauge.status().tasks if task.command])
    assert task.kind == "outage"


def test_a_script_that_ignores_critical_fails_with_one_sentence(own):
    script(own, *[Call()] * 9)
    own.provider.balance = Decimal("0.20")
    failed = own.harness.run_headless("work")
    assert failed.returncode == 1 and "dsh-gauge stopped this turn (Out of money" in failed.stderr
    assert len([request for request in own.provider.requests if "critical" in str(snapshots(request.new_texts))]) == 4


def test_a_script_that_is_ended_in_mid_run_leaves_no_task_for_another_script_to_pick_up(own):
    script(own, lambda _: run.terminate() or time.sleep(1) or Say())
    with own.harness.start_headless("work") as run:
        run.communicate(timeout=60)
    wait_for(lambda: own.gauge.status() and not own.gauge.stored_tasks())
    assert not own.gauge.status().tasks


def test_the_plugin_does_not_keep_a_one_shot_run_alive(own):
    own.gauge.start()
    own.provider.read_delay = 120
    assert own.harness.run_headless("work").returncode == 0
    assert "timed out" not in str(own.gauge.status().accounts)
    own.gauge.stop()
    assert own.harness.run_headless("work").returncode == 0
