"""Running one of our own modules as a short child process."""

import asyncio
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress


async def run_module(
    module: str, arguments: Sequence[str] = (), given: bytes = b"", variables: Mapping[str, str] | None = None
) -> tuple[bytes, int | None]:
    """Returns its output and its exit code. Secrets belong in `given`, its stdin. Cancelling this ends the child."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", module, *arguments),
        env={**os.environ, **(variables or {})},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await child.communicate(given or b"\n")
        return output, child.returncode
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.communicate()
