"""The client's end of a Windows named pipe. Opened as a plain file, a pipe has no timeout and no queue of clients."""

import io
import sys
import time
from typing import Any

if sys.platform == "win32":
    import _winapi

    class Pipe(io.RawIOBase):
        """Opening, reading and writing each raise `TimeoutError` after `timeout` seconds."""

        def __init__(self, address: str, timeout: float) -> None:
            self._timeout_ms = round(timeout * 1000)
            self._handle = _open(address, timeout)

        def readable(self) -> bool:
            return True

        def writable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            reading, _ = _winapi.ReadFile(self._handle, len(buffer), overlapped=True)
            count = self._finish(reading)
            buffer[:count] = reading.getbuffer()
            return count

        def write(self, data: Any) -> int:
            writing, _ = _winapi.WriteFile(self._handle, bytes(data), overlapped=True)
            return self._finish(writing)

        def close(self) -> None:
            if not self.closed and hasattr(self, "_handle"):
                _winapi.CloseHandle(self._handle)
            super().close()

        def _finish(self, transfer: _winapi.Overlapped) -> int:
            """Returns the number of bytes that were moved. Ctrl+C ends the wait."""
            try:
                if _winapi.WaitForMultipleObjects([transfer.event], False, self._timeout_ms) == _winapi.WAIT_TIMEOUT:
                    raise TimeoutError
            finally:
                transfer.cancel()  # This does nothing to a transfer that has ended.
                count, _ = transfer.GetOverlappedResult(True)
            return count

    def _open(address: str, timeout: float) -> int:
        """The app offers one free end at a time, and another client may take it first."""
        access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            try:
                return _winapi.CreateFile(address, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL)
            except OSError as error:
                if error.winerror != _winapi.ERROR_PIPE_BUSY:
                    raise
            time.sleep(0.005)
        raise TimeoutError


def is_busy(address: str) -> bool:
    """Whether the app listens there, but has no free end. A Unix socket never is."""
    if sys.platform == "win32":
        try:
            _winapi.WaitNamedPipe(address, 50)
        except OSError as error:
            return error.winerror == _winapi.ERROR_SEM_TIMEOUT
    return False
