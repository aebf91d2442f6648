"""The keys, push URLs and proxy password that the user stored, read once from the keyring and then held in memory."""

import asyncio
import hashlib
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from ..base.errors import GaugeError
from ..storage import keys, proxy_password
from ..storage.push_urls import secret_name
from ..storage.setup import PushTarget
from .children import run_module
from .state import State

# At login the keyring may start after the app. A locked one is not asked again unprompted: that opens a dialog.
RETRY_SECONDS = (5, 15, 60)
PATIENCE_SECONDS = 3


class Key(NamedTuple):
    origin: str
    secret: str

    def __repr__(self) -> str:
        return f"Key({self.origin})"


class _Answer(msgspec.Struct):
    secrets: dict[str, str | None] = {}
    error: str | None = None
    cause: str = ""


def account_id(salt: str, origin: str, key: str) -> str:
    """The plugin hashes the Harness's keys the same way, so a key seen twice is one account."""
    return hashlib.sha256(f"{salt}\n{origin}\n{key}".encode()).hexdigest()[:16]


class KeyringSource:
    def __init__(self, state: State, changed: Callable[[], None]) -> None:
        # By the salted hash of each origin and key.
        self.keys: dict[str, Key] = {}
        self.push_urls: dict[PushTarget, str | None] = {}
        self.is_loaded = False
        self._proxy_with_password = ""
        self._state, self._changed = state, changed
        self._revision: int | None = None
        self._loading: asyncio.Task[None] | None = None

    @property
    def proxy(self) -> str:
        """The proxy setting, with its password if that is in the keyring."""
        setting, stored = self._state.settings.proxy, self._proxy_with_password
        return stored if proxy_password.without_password(stored) == setting else setting

    def sync(self, *, retry: bool = False) -> None:
        """Read the keyring if the stored keys have changed or, with `retry`, if the last read failed."""
        failed = self._state.problems.of("keyring") not in (None, "keyring_waiting")
        if self._revision != self._state.files.setup.keys_revision or (retry and failed):
            self._revision = self._state.files.setup.keys_revision
            if self._loading:
                self._loading.cancel()
            self._loading = asyncio.create_task(self._load())

    async def settled(self) -> None:
        if self._loading:
            await asyncio.wait([self._loading], timeout=PATIENCE_SECONDS)

    async def _load(self) -> None:
        state = self._state
        for pause in (*RETRY_SECONDS, None):
            with state.problems.reporting("keyring"):
                setup = state.files.setup
                names = [*setup.keys, *map(secret_name, setup.push)]
                names += [proxy_password.SECRET_NAME] if setup.proxy else []
                answer = await self._ask(names) if names else _Answer()
                if answer.error:
                    raise GaugeError(answer.error, cause=answer.cause)
                salt = state.store.salt()
                found = (Key(origin, key) for origin in setup.keys if (key := answer.secrets[origin]))
                self.keys = {account_id(salt, *key): key for key in found}
                self.push_urls = {target: answer.secrets[secret_name(target)] for target in setup.push}
                self._proxy_with_password = answer.secrets.get(proxy_password.SECRET_NAME) or ""
                self.is_loaded = True
                if len(self.keys) < len(setup.keys):
                    raise GaugeError("key_gone")
                if not all(self.push_urls.values()):
                    raise GaugeError("push_gone")
            self._changed()
            if pause is None or state.problems.of("keyring") != "keyring_missing":
                return
            await asyncio.sleep(pause)

    async def _ask(self, names: list[str]) -> _Answer:
        slow = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._say_waiting)
        try:
            output, code = await run_module(keys.__name__, names, variables={"DSH_HOME": str(self._state.home.harness)})
            return msgspec.json.decode(output, type=_Answer)
        except msgspec.DecodeError:
            return _Answer(error="keyring", cause=f"exit {code}")
        finally:
            slow.cancel()

    def _say_waiting(self) -> None:
        self._state.problems.report("keyring", GaugeError("keyring_waiting"))
        self._changed()
