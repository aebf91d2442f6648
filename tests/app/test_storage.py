"""What is on disk: it survives, and when it cannot be read or written the user is told."""

import resource
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import psutil
import pytest

from dsh_gauge.core.storage import history
from dsh_gauge.core.storage.store import Store
from dsh_gauge.core.tasks.blockers import Balance
from dsh_gauge.demo.harness import wait_for
from tests.support.facts import T0, at
from tests.support.wire import park

FORMAT_1 = Path(__file__).with_name("format_1")


def test_tasks_survive_a_kill_and_show_while_the_app_is_stopped(app):
    park(app, "s")
    app.stop(kill=True)
    assert '"running":false' in app.run("status", "--json")
    assert "not running" in app.run("status") and "Port the parser" in app.run("status")
    assert app.start().task("s").reason == "Insufficient Balance"


def test_files_in_format_1_open_whole(gauge):
    home = gauge.home
    with closing(sqlite3.connect(home.database)) as db:
        db.executescript((FORMAT_1 / "state.sql").read_text())
    home.config.write_text((FORMAT_1 / "config.toml").read_text())
    (home.outbox / "entry.json").write_text((FORMAT_1 / "ending.json").read_text())
    before = home.database.read_bytes()
    assert gauge.run("status").count("Port the parser") == 2 and home.database.read_bytes() == before
    status = gauge.start().status()
    assert status.problems == () and str(status.accounts[0].total) == "0.20"
    with Store.reader(home.database) as store:
        stored = {task.session: task for task in store.tasks()}
    assert sorted(stored) == ["session-outbox", "session-stored"]
    for task in stored.values():
        [prompt] = (*task.stranded, *task.pending)
        assert task.goal and task.parked and prompt.message["content"][0]["text"] == "then add tests"
        assert task.main_wait.blocker == Balance(reason="Insufficient Balance")
    assert "Port the parser" in gauge.run("history", "--csv")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:5000], lambda data: b"not a database" * 99])
def test_a_damaged_database_is_set_aside_and_reported_and_the_app_starts(app, damage):
    park(app, "s")
    app.stop()
    for count in (1, 2):
        app.home.database.write_bytes(damaged := damage(app.home.database.read_bytes()))
        assert "damaged" in app.run("status", code=1)
        [problem] = app.start().status().problems
        aside = [
            path for path in app.home.folder.glob("state.db.damaged-*") if not path.name.endswith(("-wal", "-shm"))
        ]
        assert len(aside) == count and next(path for path in aside if path.name in problem).read_bytes() == damaged
        app.stop()


def test_the_tasks_that_can_still_be_read_are_carried_over(app):
    park(app, "good", "bad")
    app.stop()
    with closing(sqlite3.connect(app.home.database)) as db, db:
        db.execute("UPDATE tasks SET body = '{' WHERE session = 'bad'")
    status = app.start().status()
    assert [task.session for task in status.tasks] == ["good"] and "set aside" in status.problems[0]


def test_a_damaged_outcome_keeps_neither_the_app_from_starting_nor_a_task_from_waiting(app):
    park(app, "waits", "over")
    app.run("forget", "over")
    app.stop()
    with closing(sqlite3.connect(app.home.database)) as db, db:
        assert db.execute("UPDATE outcomes SET body = '{'").rowcount == 1
    status = app.start().status()
    assert [task.session for task in status.tasks] == ["waits"] and "set aside" in status.problems[0]


def test_a_damaged_outbox_file_is_set_aside_and_a_newer_one_is_left(gauge):
    (gauge.home.outbox / "cut.json").write_text('{"session": "s", "tu')
    (gauge.home.outbox / "newer.json").write_text('{"version": 3}')
    park(gauge, "s")
    status = gauge.start().status()
    assert len(status.tasks) == 1 and "cut.json.damaged" in status.problems[0]
    assert sorted(path.read_text() for path in gauge.home.outbox.iterdir()) == [
        '{"session": "s", "tu',
        '{"version": 3}',
    ]


def test_a_database_from_a_newer_version_is_refused_untouched(app):
    app.stop()
    with closing(sqlite3.connect(app.home.database)) as db:
        db.execute("PRAGMA user_version = 99")
    before = app.home.database.read_bytes()
    assert "newer dsh-gauge" in app.run("--headless", code=1)
    assert app.home.database.read_bytes() == before and not list(app.home.folder.glob("*damaged*"))


def test_with_no_room_to_write_nothing_is_acknowledged_and_it_is_stored_later(app):
    park(app, "first")
    process, running = psutil.Process(app.process.pid), app.process
    process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    app.process = None
    park(app, "second")
    app.process = running
    assert "free some disk space" in wait_for(lambda: app.status().problems)[0]
    assert "Cannot write" in app.run("forget", "first", code=1)
    assert [task.session for task in app.status().tasks] == ["first", "second"] and len(
        list(app.home.outbox.iterdir())
    ) == 1
    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    app.call("hold", "first")
    wait_for(lambda: not list(app.home.outbox.iterdir()))
    assert len(app.stored_tasks()) == 2


def test_history_thins_out_and_ends(tmp_path):
    with closing(Store.open(tmp_path / "state.db", T0)) as store:
        with store.writing() as db:
            for days in (1, 20, 401):
                for second in range(0, 7200, 600):
                    history.add_reading(db, "a", at(second) - timedelta(days=days), "CNY", second)
            history.add_entries(db, [history.Entry(T0, "resumed")] * (history.MAX_EVENTS + 50))
        store.prune(T0)
        assert [value for (value,) in store.db.execute("SELECT value FROM readings")] == [
            3000,
            6600,
            *range(0, 7200, 600),
        ]
        assert len(history.read(store.db, at(-1)).events) == history.MAX_EVENTS
