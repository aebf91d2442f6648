"""The queue of pushes, with the real Apprise against a server on loopback and a clock that the test moves."""

import asyncio
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.service.instance import open_app
from dsh_gauge.core.service.push_sending import send
from dsh_gauge.core.storage.push_queue import MOST_OWED, Push, PushQueue
from dsh_gauge.core.storage.push_urls import split_urls, take_from_environment
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.views.notice import Notice
from tests.support.phone import SECRET, Phone

NIGHT = datetime(2027, 1, 2, 3, 0, tzinfo=UTC)
MARKUP = "<b>R&D</b> [x](y) *a* @all 余额"


@pytest.fixture
def phone():
    with closing(Phone()) as phone:
        yield phone


@pytest.fixture
def other():
    with closing(Phone()) as phone:
        yield phone


class Night:
    """An app whose pusher is driven by hand."""

    def __init__(self, home, runner):
        self.now, self.app = NIGHT, None
        self._home, self._runner, self._running = home, runner, ExitStack()

    def start(self):
        self.stop()
        self.app = self._running.enter_context(open_app(self._home, lambda: self.now))
        return self

    def stop(self):
        self._running.close()

    def tell(self, *titles, after=0):
        """Let so many seconds pass, and deliver until nothing more is under way."""

        async def deliver():
            self.app.pusher.deliver([Notice(title, "body") for title in titles], self.now)
            while under_way := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(under_way)
                self.app.pusher.deliver([], self.now)

        self.now += timedelta(seconds=after)
        self._runner.run(deliver())

    def problems(self):
        return [self.app.state.words.error(error) for error in self.app.state.problems.all()]


@pytest.fixture
def night(home, monkeypatch):
    def start(*urls):
        monkeypatch.setenv("DSH_GAUGE_PUSH", " ".join(urls))
        take_from_environment.cache_clear()
        return night.start()

    with asyncio.Runner() as runner:
        night = Night(home, runner)
        yield start
        night.stop()
    take_from_environment.cache_clear()


def test_what_could_not_be_sent_goes_out_after_a_restart_in_order_and_once_for_each_url(night, phone, other):
    phone.status = None
    run = night(phone.url, other.url)
    run.tell("first")
    run.tell("second", after=1)
    assert (phone.titles, other.titles, run.problems()) == ([], ["first", "second"], [])
    assert "could not be reached" in (text := run.app.pusher.report()[0].text) and "2 notices wait" in text
    phone.status = 200
    run.start().tell(after=3600)
    assert phone.titles == other.titles == ["first", "second"]
    assert (phone.pushes[0]["message"], other.pushes[0]["message"]) == ("body (as of 03:00)", "body")
    run.start().tell(after=3600)
    assert phone.titles == other.titles == ["first", "second"]


def test_tries_keep_their_distance_unless_the_clock_is_set_back(night, phone):
    phone.status = 503
    run = night(phone.url)
    run.tell("news")
    run.tell(after=4)
    assert (phone.tries, run.app.pusher.due_at) == (1, NIGHT + timedelta(seconds=5))
    run.tell(after=1)
    assert (phone.tries, run.app.pusher.due_at) == (2, NIGHT + timedelta(seconds=20))
    phone.status = 200
    run.tell(after=-3600)
    assert (phone.titles, run.app.pusher.due_at) == (["news"], None)


def test_a_notice_that_the_service_keeps_refusing_is_told_and_holds_up_no_other(night, phone):
    phone.refused_word = "forbidden"
    run = night(phone.url)
    run.tell("forbidden", "welcome")
    run.tell(after=5)
    assert run.problems() == []
    run.tell(after=15)
    assert "refused the message (HTTP 400)" in run.problems()[0] and SECRET not in run.problems()[0]
    run.tell(after=30)
    assert (phone.titles, run.problems()) == (["welcome"], [])


def test_the_queue_keeps_the_newest_for_a_day_and_nothing_for_a_removed_url(home):
    with closing(Store.open(home.database, NIGHT)) as store:
        queue = PushQueue(store)
        for target in ("kept", "removed"):
            queue.add(target, [Push(NIGHT + timedelta(minutes=n), str(n), "") for n in range(MOST_OWED + 10)])
        assert [push.title for push in queue.owed("kept")] == [str(n) for n in range(10, MOST_OWED + 10)]
        queue.prune(["kept"], NIGHT + timedelta(hours=24, minutes=MOST_OWED + 9))
        queue.save()
        stored = PushQueue(store)
        assert [push.title for push in stored.owed("kept")] == [str(MOST_OWED + 9)] and not stored.owed("removed")


@pytest.mark.parametrize(
    ("form", "field", "expected"),
    [
        ("json://{host}/hook", "message", MARKUP),
        ("ntfy://{host}/topic?mode=private", "message", MARKUP),
        ("bark://{host}/key", "body", MARKUP),
        ("json://{host}/hook?format=html", "message", "&lt;b&gt;R&amp;D&lt;/b&gt;"),
        ("json://{host}/hook?format=markdown", "message", r"\[x\]\(y\) \*a\*"),
        ("mmost://{host}/token", "text", "＜b＞R＆D＜/b＞ ［x］(y) ＊a＊ ＠all 余额"),
    ],
)
def test_markup_stays_text_in_each_format(phone, form, field, expected):
    asyncio.run(send(form.format(host=phone.host), "<i>标题</i>", MARKUP, "direct"))
    assert expected in phone.pushes[0][field] and "＜i＞标题＜/i＞" in str(phone.pushes[0])


def test_the_proxy_setting_applies(phone, other, monkeypatch):
    asyncio.run(send(phone.url, "custom", "body", f"http://{other.host}"))
    monkeypatch.setenv("http_proxy", f"http://{other.host}")
    asyncio.run(send(phone.url, "system", "body", "system"))
    asyncio.run(send(phone.url, "direct", "body", "direct"))
    assert (other.titles, phone.titles) == (["custom", "system"], ["direct"])


@pytest.mark.parametrize(("status", "key"), [(401, "push_refused"), (429, "push_busy"), (None, "push_unreachable")])
def test_a_failure_names_its_cause(phone, status, key):
    phone.status = status
    with pytest.raises(GaugeError, match=key) as caught:
        asyncio.run(send(phone.url, "title", "body", "direct"))
    assert caught.value.details == {"status": status or 0}


def test_urls_are_told_apart_as_people_paste_them():
    pasted = ' "ntfy://a?tags=x,y", bark://h/k,json://h/p\r\n“tgram://t/1”\nbark://h/k\n'
    assert split_urls(pasted) == ["ntfy://a?tags=x,y", "bark://h/k", "json://h/p", "tgram://t/1"]
