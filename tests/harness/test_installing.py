"""Getting the plugin into a real Harness and out again, alone and beside others."""

import json
import re
import shutil
import socket
import time
import uuid

from dsh_gauge.core import VERSION
from dsh_gauge.core.base.home import PACKAGE
from dsh_gauge.core.install.plugin import plugin_folder, plugin_version
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import Call, Say
from tests.support.bundle import CHECKOUT, add_bundle
from tests.support.stack import snapshots
from tests.support.stories import WEEKLY, Slow

# Takes the same names as the real one, and fails to load if they are taken.
OLD_RESUMER = """
export const inject = ["tools", "commands"];
export function apply(ctx) {
  const output = { schema: { type: "string" }, render: () => [] };
  const parameters = { type: "object" };
  const handler = () => ({ kind: "success", text: "old" });
  ctx.tools.register({ name: "quota_autoresume", description: "old", parameters, output, execute: () => "" });
  ctx.commands.register({ name: "quota-resume", description: "old", handler });
}
"""


def test_it_loads_into_a_running_harness_and_sessions_open_after_it_is_removed(own):
    own.harness.start()
    own.start()
    session = own.park(Call(), Say())
    own.set_balance("10")
    own.finished(session)
    own.gauge.run("plugin", "uninstall")
    wait_for(lambda: not own.gauge.status().harnesses)
    assert not own.gauge.home.patch.exists() and not own.gauge.restart().home.patch.exists()
    own.harness.stop()
    own.harness.start().turn(session, "still there?")
    last = own.requests(session)[-1]
    assert own.endings(session)[-1] == {"kind": "completed"}
    assert snapshots(last.texts) and not snapshots(last.new_texts)
    assert "check_balance" not in [tool["name"] for tool in last.body["tools"]]


def test_an_older_plugin_is_upgraded_inside_a_running_harness(own):
    home = own.gauge.home
    own.gauge.run("plugin", "install")
    own.gauge.stay_down()
    plugin_folder(home).rename(home.plugin / "older")
    home.patch.write_text(home.patch.read_text().replace(plugin_version(), "older"))
    own.harness.start()
    own.start()
    wait_for(lambda: [harness.plugin for harness in own.gauge.status().harnesses] == [plugin_version()])
    session = own.connected().session()
    own.harness.turn(session, "work")
    [request] = own.requests(session)
    assert len(snapshots(request.texts)) == 1 and "check_balance" in json.dumps(request.body["tools"])
    assert [path.name for path in home.plugin.iterdir()] == [plugin_version()]


def test_an_upgrade_in_a_pause_or_in_the_last_step_of_a_handoff_loses_nothing_and_spends_nothing(own):
    home = own.gauge.home
    paused = own.start().prompt(own.session(WEEKLY))
    own.gauge.task(paused)
    own.set_balance("0.20")
    handing_off = own.prompt(own.session(last_step := Slow(Say("Please top up"))))
    last_step.reached()
    shutil.copytree(plugin_folder(home), home.plugin / "newer")
    home.patch.write_text("- insert: [{id: gauge-newer, name: ./gauge/plugin/newer/index.mjs}]\n")
    wait_for(lambda: [harness.plugin for harness in own.gauge.status().harnesses] == ["newer"])
    last_step.answer()
    own.gauge.task(handing_off, wait="top_up", paused=False)
    assert own.gauge.task(paused, wait="hours").paused and len(own.provider.requests) == 2
    own.set_balance("10")
    for session in (paused, handing_off):
        own.finished(session)
    assert own.endings(paused) == [{"kind": "completed"}] and len(own.resumes(handing_off)) == 1


def test_it_is_a_valid_bundle_and_loaded_twice_it_acts_once(own):
    own.gauge.start()
    own.harness.start().stop()
    add_bundle(own.gauge.home)
    session = own.start().session()
    own.harness.turn(session, "twice")
    assert [harness.plugin for harness in own.gauge.status().harnesses] == [plugin_version()]
    own.gauge.run("plugin", "uninstall")
    own.harness.stop()
    own.start().harness.turn(session, "the bundle alone")
    assert [harness.plugin for harness in own.gauge.status().harnesses] == ["bundle"]
    assert [len(snapshots(request.new_texts)) for request in own.requests(session)] == [1, 1]


def test_a_bundle_with_no_app_says_in_one_line_how_to_get_it_and_joins_the_app_once_that_runs(own):
    own.harness.start().stop()
    add_bundle(own.gauge.home, "git+https://ann:hunter2@git.example/dsh-gauge")
    session = own.harness.start() and own.session()
    own.harness.turn(session, "work")
    [line] = [line for line in own.harness.log.read_text().splitlines() if "dsh-gauge" in line]
    assert "Get it from git+https://git.example/dsh-gauge" in line and own.endings(session) == [{"kind": "completed"}]
    own.start().harness.turn(session, "and now")
    assert snapshots(own.requests(session)[-1].new_texts)


def test_the_manifests_name_the_apps_version():
    for manifest in (CHECKOUT / "package.json", CHECKOUT / "plugin/package.json"):
        assert json.loads(manifest.read_text())["version"] == VERSION


def test_beside_the_old_resumer_nothing_is_resumed_twice_until_the_import(own):
    profile = own.gauge.home.harness / "profiles/web"
    own.harness.start()
    theirs = own.session()
    own.provider.balance = 0
    own.harness.turn(theirs, "parked by the old plugin")
    own.harness.stop()
    (profile / "old").mkdir()
    (profile / "old/index.mjs").write_text(OLD_RESUMER)
    parked = {
        "sessionId": theirs,
        "parkedAt": time.time() * 1000,
        "attempts": 0,
        "reason": "code=QUOTA status=402 message=Insufficient Balance",
    }
    (profile / "old/state.json").write_text(json.dumps({"version": 1, "parked": [parked]}))
    rows = "- insert:\n    - id: quota-autoresume\n      name: ./old/index.mjs\n      config: {maxAttempts: 7}\n"
    (profile / "cordis.patch.yml").write_text(rows)

    ours = own.start().park()
    assert own.harness.do("command", ours, line="/quota-resume")["text"] == "old"
    own.set_balance("10")
    assert "dsh-gauge import" in own.gauge.task(ours, wait="rival").why
    assert "Conflict: quota-autoresume" in own.gauge.run("doctor", code=1)

    rows = (profile / "cordis.patch.yml").read_text()  # The Harness has saved the chosen model there.
    assert "parked tasks: 1" in own.gauge.run("import")
    for session in (ours, theirs):
        own.finished(session)
        assert len(own.resumes(session)) == 1
    wait_for(
        lambda: "No task is waiting" in (own.harness.do("command", ours, line="/quota-resume") or {}).get("text", "")
    )
    assert own.gauge.run("config", "get", "resume.max_attempts") == "7\n"
    own.gauge.run("import", "--undo")
    assert (profile / "cordis.patch.yml").read_text() == rows


def test_the_plugin_imports_only_from_node_and_itself():
    source = "".join(path.read_text() for path in (PACKAGE / "plugin").rglob("*.mjs"))
    imported = re.findall(r'(?:from|import\()\s*"([^"]+)"', source)
    assert imported and all(name.startswith(("node:", "./", "../")) for name in imported)


def test_it_adds_no_event_type_of_its_own_and_opens_no_session_that_is_not_parked(own):
    def event_types(session):
        own.harness.turn(session, "work")
        return {event["type"] for event in own.harness.do("events", session)}

    own.harness.start()
    untouched = own.session(Call(), Say())
    usual = event_types(untouched)
    own.harness.stop()
    assert event_types(own.start().session(Call(), Say())) == usual
    # A second Harness can open a session only if the first has not.
    assert own.new_harness().start().do("command", untouched, line="/quota-resume")["kind"] == "success"


def test_damaged_files_and_an_app_of_another_version_leave_the_harness_working(own):
    own.gauge.run("plugin", "install")
    own.gauge.stay_down()
    home = own.gauge.home
    home.contract.write_text('{"tools": 5')
    with socket.create_server(f"\0{uuid.uuid4()}", family=socket.AF_UNIX) as other_version:
        home.endpoint.write_text(json.dumps({"address": other_version.getsockname().decode(), "token": "t"}))
        own.harness.start()
        other_version.settimeout(30)
        with other_version.accept()[0] as connection:
            connection.sendall(b'{"jsonrpc": "2.0", "id": 0, "result": {"protocol": 99}}\n')
            session = own.session(Call(), Say())
            own.harness.turn(session, "work")
            assert b'"gate"' not in connection.makefile("rb").read()
    assert own.endings(session) == [{"kind": "completed"}]
