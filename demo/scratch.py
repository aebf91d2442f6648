"""What both demos stand on: the app in a scratch home."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dsh_gauge.core.base.home import Home
from dsh_gauge.core.base.language import Words
from dsh_gauge.core.settings.file import change_settings
from dsh_gauge.core.storage.setup import change_setup

from .harness import wait_for

# At the built-in price this is ¥0.16, or double that at peak hours.
STEP_USAGE = {"input_tokens": 4000, "cache_read_input_tokens": 0, "output_tokens": 39000}


@contextmanager
def scratch_app(words: Words) -> Iterator[Home]:
    """The app, running in a home that is removed afterwards."""
    with ExitStack() as stack:
        home = Home(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dsh-gauge-demo-"))) / "dsh")
        change_setup(home, welcomed=True)
        change_settings(home.config, {"language": words.language, "start_with_harness": False})
        home.prices.write_text("[deepseek.peak]\nfactor = 1\n")
        app = subprocess.Popen(
            [sys.executable, "-P", "-m", "dsh_gauge.tray"],
            env=os.environ | {"DSH_HOME": str(home.harness)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        stack.callback(app.wait)
        stack.callback(app.terminate)
        wait_for(home.endpoint.exists)
        yield home
