"""Every icon, drawn once by a child process. That keeps Pillow's 6 MiB out of a process that also holds Qt."""

import subprocess
import sys
import zlib
from functools import cached_property

import msgspec

from .look import LOOKS, SIZES, Look


class IconSheet:
    """The child starts at once, and is waited for when the first icon is needed."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )

    @cached_property
    def _packed(self) -> dict[Look, list[bytes]]:
        return dict(zip(LOOKS, msgspec.msgpack.decode(self._child.communicate()[0]), strict=True))

    def pixels(self, look: Look) -> dict[int, bytes]:
        """RGBA rows for each size."""
        return dict(zip(SIZES, map(zlib.decompress, self._packed[look]), strict=True))


if __name__ == "__main__":
    from .drawing import draw_icon

    packed = [[zlib.compress(draw_icon(look, size).tobytes(), 1) for size in SIZES] for look in LOOKS]
    sys.stdout.buffer.write(msgspec.msgpack.encode(packed))
