"""What each step is told about its balance, and how the steps of a handoff are counted."""

from decimal import Decimal

import pytest

from dsh_gauge.core.settings import BalanceSettings
from dsh_gauge.core.tasks.facts import Memo
from dsh_gauge.core.tasks.guard import News, has_no_step_left, steps_used, tell
from tests.support.tasks import ROOT, SUB, call


class Conversation:
    """A session that keeps its memo from step to step, as the plugin does."""

    def __init__(self, *levels, session=ROOT, snapshots="every-step"):
        self.session, self.settings = session, BalanceSettings(snapshots)
        self.memo, self.turn, self.step = Memo(), 1, 0
        self.said = [self.next_step(level).say for level in levels]

    def begin_turn(self):
        self.turn, self.step = self.turn + 1, 0

    def coming_call(self, **fields):
        return call(self.session, turn=self.turn, step=self.step + 1, memo=self.memo, **fields)

    def next_step(self, level, **options):
        self.step += 1
        return self.same_step(level, **options)

    def same_step(self, level, account="a", prompted=False, afresh=False, **news):
        step = call(self.session, turn=self.turn, step=self.step, memo=self.memo, prompted=prompted, afresh=afresh)
        telling = tell(step, News(account, level, **news), self.settings)
        self.memo = telling.memo
        return telling


def test_a_snapshot_is_full_only_when_its_level_is_new():
    levels = "ok", "ok", "low", "low", "critical", "critical"
    assert Conversation(*levels).said == ["full", "short"] * 3
    assert Conversation(*levels, snapshots="on-change").said == ["full", "nothing"] * 3


def test_an_unknown_balance_is_told_once():
    assert Conversation("unknown", "unknown", "ok").said == ["full", "nothing", "full"]


def test_another_account_is_news_at_the_same_level():
    talk = Conversation("ok")
    assert talk.next_step("ok", account="b") == (Memo(1, 2, "ok", "b"), "full", False)
    assert talk.next_step("ok", account="b").say == "short"


def test_a_request_that_is_sent_again_stays_as_it_was_and_the_next_step_brings_the_news():
    talk = Conversation("ok")
    assert talk.same_step("low") == (Memo(1, 1, "ok", "a"), "nothing", False)
    assert talk.next_step("low").say == "full"


def test_a_new_turn_is_no_news_unless_it_must_hand_off():
    for level, say in (("ok", "short"), ("critical", "full")):
        talk = Conversation(level)
        talk.begin_turn()
        assert talk.next_step(level).say == say


@pytest.mark.parametrize("level", ["ok", "critical"])
@pytest.mark.parametrize("reason", [{"afresh": True}, {"follows_wait": True}])
def test_the_step_after_a_compaction_or_a_wait_is_told_everything(level, reason):
    talk = Conversation(level)
    assert talk.same_step(level, **reason).say == "nothing"
    assert talk.next_step(level, **reason).say == "full"


@pytest.mark.parametrize(
    ("line", "is_raised", "say"),
    [
        (4, False, "short"),
        (5, False, "full"),
        (7, True, "short"),
        (8, True, "full"),
        (3, True, "short"),
        (2, True, "full"),
    ],
)
def test_a_new_stop_line_is_news_but_a_raised_one_only_once_it_has_doubled_or_halved(line, is_raised, say):
    talk = Conversation()
    talk.next_step("ok", stop_at=Decimal(4))
    assert talk.next_step("ok", stop_at=Decimal(line), is_line_raised=is_raised).say == say


def test_a_handoff_has_four_steps():
    talk = Conversation("critical", "critical", "critical")
    assert not has_no_step_left(talk.coming_call())
    assert talk.next_step("critical").memo == Memo(1, 4, "critical", "a", used=4, hands_off=True)
    assert has_no_step_left(talk.coming_call())


@pytest.mark.parametrize("prompted", [False, True])
@pytest.mark.parametrize("steps", [1, 4])
def test_a_step_that_is_sent_again_counts_once(steps, prompted):
    talk = Conversation(*["critical"] * steps)
    before = talk.memo
    assert talk.same_step("critical", prompted=prompted) == (before, "nothing", False)


def test_a_compaction_is_no_repeat_of_the_step_before_it():
    memo = Memo(1, 1, used=4)
    assert (steps_used(call(memo=memo)), steps_used(call(memo=memo, purpose="compaction"))) == (3, 4)
    assert steps_used(call(memo=Memo(1, 1))) == 0


def test_a_new_turn_renews_no_steps_but_a_typed_prompt_does():
    talk = Conversation(*["critical"] * 4)
    talk.begin_turn()
    assert has_no_step_left(talk.coming_call())
    assert talk.next_step("critical").memo.used == 5
    telling = talk.next_step("critical", prompted=True)
    assert (telling.memo.used, telling.say) == (1, "full")


def test_a_failing_read_buys_no_second_handoff_but_a_healthy_one_does():
    assert Conversation("critical", "critical", "unknown", "unknown", "critical").memo.used == 3
    assert Conversation("critical", "critical", "low", "critical").memo.used == 1


@pytest.mark.parametrize("level", ["ok", "low"])
def test_a_healthy_reading_gives_the_steps_back_also_after_a_failing_read(level):
    assert Conversation("critical", "unknown", level).memo.used == 0


def test_a_subagent_is_never_told_to_hand_off():
    talk = Conversation("critical", session=SUB)
    assert not talk.memo.hands_off
    assert has_no_step_left(talk.coming_call())


def test_the_model_hears_once_that_critical_has_passed_even_in_a_request_that_is_sent_again():
    talk = Conversation("critical")
    assert talk.same_step("ok") == (Memo(1, 1, "ok", "a"), "full", True)
    assert not talk.next_step("ok").has_passed


def test_a_lift_also_calls_the_handoff_off():
    telling = Conversation("critical").next_step("critical", lifted=True)
    assert telling.has_passed and not telling.memo.hands_off


def test_the_turn_after_a_handoff_hears_that_critical_has_passed_also_after_a_restart():
    talk, reopened = Conversation("critical"), Conversation()
    talk.begin_turn()
    assert talk.next_step("ok").has_passed
    assert [reopened.next_step("ok", handed_off=True).has_passed for _ in range(2)] == [True, False]
    assert not Conversation().next_step("ok").has_passed
