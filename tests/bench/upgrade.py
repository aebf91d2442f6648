"""Upgrade from the real release 0.1 under a running Harness, with tasks parked in every way that it knew.

python -m tests.bench.upgrade needs the git history, and `jq` for that release's script.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

from dsh_gauge.core.install.plugin import plugin_version
from dsh_gauge.demo.harness import wait_for
from dsh_gauge.demo.provider import refusal
from tests.bench import worker
from tests.bench.logs import Log, times_done, unloadable
from tests.bench.worker import Job
from tests.support.gauge import COMMAND, Gauge
from tests.support.stack import scratch_stack
from tests.support.stories import NO_MONEY

RELEASE = "d013f13"
REPOSITORY = Path(__file__).parents[2]
JOBS = {
    "resuming": [Job("Job", "resuming1", 3)],
    "refusal": [Job("Goal", "goal1", 3), Job("Job", "queued1", 2)],
    "held": [Job("Job", "held1", 3)],
    "handoff": [Job("Job", "handoff1", 3)],
    "quota": [Job("Job", "quota1", 3)],
    "outbox": [Job("Job", "outbox1", 3)],
}


class OldGauge(Gauge):
    """The release, run by this Python. So what it writes for autostart starts today's code, as after an upgrade."""

    def __init__(self, home, release):
        super().__init__(home, ("env", f"PYTHONPATH={release.parent}", *COMMAND))

    def status(self):
        return json.loads(json.dumps(self.call("status")), object_hook=lambda fields: SimpleNamespace(**fields))

    def refresh(self):
        self.call("refresh")


class Upgrade:
    def __init__(self, stack):
        self.stack, self.home = stack, stack.gauge.home
        self.folder = self.home.harness.parent
        self.release = self.folder / "release/dsh_gauge"
        self.sessions = {}
        # What the provider does in place of the next reply to a session.
        self.mishaps = {}
        self.is_upgraded = threading.Event()
        stack.provider.script = self._reply

    def _reply(self, request):
        mishap = self.mishaps.get(request.session)
        return (mishap and mishap(request)) or worker.reply(request, obeys=True)

    def install_release(self, *, with_bundle):
        self.release.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", RELEASE], cwd=REPOSITORY, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", self.release], input=archive, check=True)
        self.stack.gauge = OldGauge(self.home, self.release).start()
        if with_bundle:
            self._add_bundle()
        [harness] = self.stack.start().gauge.status().harnesses
        assert harness.plugin != plugin_version()
        self.stack.gauge.run("autostart", "on")

    def _add_bundle(self):
        """Leave behind what `dsh plugin add` does."""
        self.stack.harness.start().stop()
        profile = self.home.harness / "profiles/web"
        shutil.copytree(self.release / "plugin", profile / "node_modules/dsh-gauge")
        manifest = json.loads((profile / "package.json").read_text())
        manifest["dependencies"]["dsh-gauge"] = "0.1.0"
        manifest["dsh"]["profile"]["bundles"].append("dsh-gauge")
        (profile / "package.json").write_text(json.dumps(manifest))

    def _begin(self, name, mishap):
        """Give a new session its job. The mishap comes at the job's second step."""
        session = self.sessions[name] = self.stack.session()
        job = JOBS[name][0]

        def at_second_step(request):
            if getattr(worker.reply(request, obeys=True), "arguments", None) != {"pattern": f"{job.name}.step2"}:
                return None
            del self.mishaps[session]
            for queued in JOBS[name][1:]:
                self.stack.prompt(session, queued.prompt)
            return mishap()

        self.mishaps[session] = at_second_step
        self.stack.prompt(session, job.prompt)
        wait_for(lambda: session not in self.mishaps)
        self.stack.harness.do("idle", session)
        return session

    def park_tasks(self):
        stack, gauge = self.stack, self.stack.gauge
        gauge.run("config", "set", "resume.enabled", "off")
        resuming = self._begin("resuming", lambda: NO_MONEY)
        gauge.task(self._begin("refusal", lambda: NO_MONEY), kind="balance")
        gauge.run("hold", gauge.task(self._begin("held", lambda: NO_MONEY)).session)
        gauge.task(self._begin("quota", lambda: refusal(429, "Usage limit reached. Resets in 20s.")), kind="quota")

        self.mishaps[resuming] = lambda _: self.is_upgraded.wait(200) and None
        sent = len(stack.requests(resuming))
        gauge.run("resume", resuming)
        wait_for(lambda: len(stack.requests(resuming)) > sent)
        gauge.task(resuming, state="resuming")

        gauge.task(self._begin("handoff", lambda: stack.set_balance("0.20")), kind="balance")
        stack.provider.balance = Decimal(0)
        assert stack.harness.run_headless("Port the lexer").returncode == 1
        wait_for(lambda: any(task.command for task in gauge.status().tasks))

        gauge.stop()
        stack.provider.balance = Decimal("0.20")
        self._begin("outbox", lambda: NO_MONEY)
        assert any(self.sessions["outbox"] in path.read_text() for path in self.home.outbox.glob("*.json"))

    def start_by_autostart(self):
        entry = (self.folder / ".config/autostart/dsh-gauge.desktop").read_text()
        *command, flag, home = shlex.split(re.search(r"^Exec=(.*)$", entry, re.MULTILINE)[1])
        pid = self.stack.harness.process.pid
        gauge = self.stack.gauge = Gauge(self.home, command).start(flag, home)
        wait_for(lambda: [(each.pid, each.plugin) for each in gauge.status().harnesses] == [(pid, plugin_version())])
        print("ok  the old autostart entry starts today's app, and the running Harness takes today's plugin")

    def check_tasks(self):
        stack, gauge, held = self.stack, self.stack.gauge, self.sessions["held"]
        for name in ("refusal", "handoff", "outbox"):
            gauge.task(self.sessions[name], kind="balance", state="waiting")
        gauge.task(self.sessions["quota"], kind="quota", state="waiting")
        gauge.task(self.sessions["resuming"], state="resuming")
        stack.set_balance("50")
        self.is_upgraded.set()
        gauge.run("config", "set", "resume.enabled", "on")
        for name in JOBS.keys() - {"held"}:
            self._wait_until_done(name)
        assert gauge.task(held, wait="held_user") and not Log(stack.harness, held).wakes
        gauge.run("resume", held)
        self._wait_until_done("held")
        for name, session in self.sessions.items():
            log = Log(stack.harness, session)
            assert len(log.wakes) == 1, f"{name} was woken {len(log.wakes)} times"
            assert all(log.prompts[job.prompt] == 1 and set(times_done(job, [log])) == {1} for job in JOBS[name]), name
        assert "handoff is in GOAL.md" in str(stack.requests(self.sessions["handoff"])[-1].texts)
        wait_for(lambda: stack.harness.do("goal", self.sessions["refusal"])["phase"] == "complete")
        print(f"ok  each task resumes once, with its prompts and its goal: {', '.join(JOBS)}")

    def _wait_until_done(self, name):
        stack, session = self.stack, self.sessions[name]
        with suppress(TimeoutError):
            wait_for(lambda: all(all(times_done(job, [Log(stack.harness, session)])) for job in JOBS[name]), 90, 0.3)
            return stack.finished(session)
        raise AssertionError(f"{name} was not finished: {stack.gauge.status().tasks}\n{stack.gauge.log()}")

    def check_script(self):
        stack = self.stack
        [script] = re.findall(r"```sh\n(.*?)```", (self.release / "docs/commands.md").read_text(), re.DOTALL)
        programs = self.folder / "bin"
        programs.mkdir()
        for name, command in {"dsh": [stack.harness.program], "dsh-gauge": COMMAND}.items():
            (programs / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            (programs / name).chmod(0o755)
        environment = stack.harness.environment | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        stack.provider.balance = Decimal(0)
        stack.provider.requests.clear()
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            ["sh", "-c", script], cwd=stack.harness.workspace, env=environment, start_new_session=True, **quiet
        ) as run:
            try:
                wait_for(lambda: sum(bool(task.command) for task in stack.gauge.status().tasks) == 2, 90)
                stack.set_balance("60")
                assert run.wait(180) == 0
            finally:
                if run.poll() is None:
                    os.killpg(run.pid, signal.SIGKILL)
        paid = [request for request in stack.provider.requests if not request.refused]
        assert sorted(request.texts[0] for request in paid) == ["Port the lexer", "Port the parser"]
        assert all("continue" in request.new_texts for request in paid) and not stack.gauge.status().tasks
        print("ok  the old script waits and continues its own task, and the one that the release left")

    def check_rest(self):
        gauge = self.stack.gauge
        gauge.run("autostart", "off")
        assert not (self.folder / ".config/autostart/dsh-gauge.desktop").exists()
        assert "Traceback" not in gauge.log(), gauge.log()
        for with_plugin in (True, False):
            assert not unloadable(self.stack, self.sessions.values(), with_plugin=with_plugin)
        print("ok  `autostart off` removes the old entry, and every session loads with and without the plugin")


def main():
    for with_bundle in (False, True):
        print("With the old plugin as a bundle too:" if with_bundle else "With the plugin that the old app installed:")
        with scratch_stack() as stack:
            upgrade = Upgrade(stack)
            upgrade.install_release(with_bundle=with_bundle)
            upgrade.park_tasks()
            upgrade.start_by_autostart()
            upgrade.check_tasks()
            upgrade.check_script()
            upgrade.check_rest()


if __name__ == "__main__":
    sys.exit(main())
