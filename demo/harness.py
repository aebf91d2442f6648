"""The real Harness, in a scratch home, pointed at the stand-in and at nothing else."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.install.patch_file import PatchFile

KEY = "sk-demo-0123456789abcdef"
WORKSPACES_ROW = "workspace-controller"
NO_PREVIEW_NOTICE = {"id": "ui-settings-general", "config": {"welcomeNoticeVersion": "2026-09-28.1"}}

T = TypeVar("T")


def wait_for(condition: Callable[[], T | None], seconds: float = 40, step: float = 0.02) -> T:
    """Poll until `condition` gives something true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"not within {seconds} s")
        time.sleep(step)
    return found


def harness_program() -> str:
    try:
        from deepseek_harness_runtime import bundled_runtime_path
    except ImportError:
        # The Windows installer brings no pip, so the usual advice would lead nowhere.
        if Path(sys.prefix).with_name("uninstall.exe").exists():
            raise GaugeError("no_demo_in_installer") from None
        raise GaugeError("no_demo") from None
    return str(bundled_runtime_path())


def _row(name: str) -> dict[str, Any]:
    """The patch row that loads a plugin of this folder."""
    return {"insert": [{"id": name, "name": str(Path(__file__).with_name(f"{name}.mjs"))}]}


class Harness:
    """`rows` are extra patch rows. `start` runs the web profile; `run_headless` runs one task."""

    def __init__(
        self, home: Path, origin: str, rows: Sequence[dict[str, Any]] = (), program: str | None = None
    ) -> None:
        self.home, self.origin, self.rows = home, origin, list(rows)
        self.program = program or harness_program()
        self.workspace = home.parent / "workspace"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self._scratch = Path(tempfile.mkdtemp(prefix="harness-", dir=home.parent))
        self.log = self._scratch / "harness.log"
        self.process: subprocess.Popen[bytes] | None = None
        self._url = ""
        # How long one action may take, in seconds.
        self.patience = 90
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().endswith(("_API_KEY", "_PROXY")) and not name.startswith(("DSH_", "DEEPSEEK_", "XDG_"))
        }
        self.environment = inherited | {
            "HOME": str(home.parent),
            "USERPROFILE": str(home.parent),
            "DSH_HOME": str(home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": KEY,
            "DEEPSEEK_BASE_URL": f"{origin}/anthropic",
            "DSH_GAUGE_PAGE_FILE": str(self._scratch / "page.ready"),
            "DSH_GAUGE_DRIVER_FILE": str(self._scratch / "driver.url"),
        }

    def start(self) -> "Harness":
        return self._start([])

    def start_with_page(self) -> "Harness":
        """Like `start`, and a browser can load the page. The workspace controller has to wait for `page-fix.mjs`."""
        ready = self._scratch / "page.ready"
        ready.unlink(missing_ok=True)
        patch = PatchFile(self.home / "cordis.patch.yml")
        patch.append(f"{{id: {WORKSPACES_ROW}, disabled: true}}")
        patch.save()
        try:
            self._start([_row("page-fix"), NO_PREVIEW_NOTICE])
        finally:
            patch = PatchFile(self.home / "cordis.patch.yml")
            patch.remove(lambda row: row.get("id") == WORKSPACES_ROW)
            patch.save()
        wait_for(ready.exists)
        return self

    def _start(self, rows: list[dict[str, Any]]) -> "Harness":
        address = self._scratch / "driver.url"
        address.unlink(missing_ok=True)
        with self.log.open("ab") as log:
            self.process = process = subprocess.Popen(
                [*self._command("web", [_row("driver"), *rows]), "--no-open", "--port", "0"],
                cwd=self.workspace,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(lambda: address.exists() or process.poll() is not None, 90)
        if not address.exists():
            raise RuntimeError(self.log.read_text(errors="replace"))
        self._url = address.read_text()
        return self

    def start_headless(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self._command("headless", []), *arguments],
            cwd=self.workspace,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run_headless(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        with self.start_headless(*arguments) as process:
            try:
                output, errors = process.communicate(timeout=90)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def stop(self, *, kill: bool = False) -> None:
        if self.process:
            (self.process.kill if kill else self.process.terminate)()
            self.process.wait(30)
            self.process = None

    def do(self, action: str, session: str = "", **request: object) -> Any:
        """One of the actions in `driver.mjs`."""
        body = json.dumps({"session": session, **request}).encode()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            self._url + action, body, self.patience
        ) as reply:
            answer = json.load(reply)
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer.get("result")

    def create(self, session: str, provider: str | None = None, model: str | None = None) -> str:
        self.do("create", session, cwd=str(self.workspace), provider=provider, model=model)
        return session

    def turn(self, session: str, text: str) -> None:
        """Type a prompt, and wait until the session is idle again."""
        self.do("prompt", session, text=text)
        self.do("idle", session)

    def _command(self, profile: str, rows: list[dict[str, Any]]) -> list[str]:
        account = {"platformOrigin": self.origin, "inferenceOrigin": self.origin, "allowLoopbackHttp": True}
        usual = [{"id": "deepseek-account", "config": account}, {"id": "llm-retry", "disabled": True}]
        overlay = self._scratch / f"{profile}.yml"
        overlay.write_text(json.dumps([*usual, *self.rows, *rows]))
        return [self.program, "--profile", profile, "--patch", str(overlay)]
