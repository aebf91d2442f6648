"""Checking a push URL and sending to it. Both run Apprise in a child, and raise `GaugeError` with the cause."""

import asyncio
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from ..base.errors import GaugeError
from ..base.language import Words
from ..storage.push_urls import target_name
from ..storage.setup import PushTarget
from . import push_child
from .children import run_module
from .push_child import Job, Outcome

# The child gives up by itself before this, unless it is stuck.
LONGEST_SECONDS = push_child.SEND_SECONDS + 15


class TargetReport(Struct, frozen=True):
    """How one URL is doing, in the user's language."""

    name: str
    is_fine: bool
    text: str


async def check(url: str) -> str:
    """Returns the name of the URL's service."""
    return (await _run(Job(url))).service


async def send(url: str | None, title: str, body: str, proxy: str) -> None:
    """`url` is None while the keyring has not given it."""
    if url is None:
        raise GaugeError("push_unread")
    await _run(Job(url, title, body, proxy))


async def send_tests(urls: Mapping[PushTarget, str | None], proxy: str, words: Words) -> list[TargetReport]:
    async def send_test(target: PushTarget) -> TargetReport:
        try:
            await send(urls[target], words("push.test_title"), words("push.test_body"), proxy)
        except GaugeError as error:
            return TargetReport(target_name(target, words), False, words.error(error))
        return TargetReport(target_name(target, words), True, words("push.sent"))

    return await asyncio.gather(*map(send_test, urls))


async def _run(job: Job) -> Outcome:
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            output, code = await run_module(push_child.__name__, given=msgspec.json.encode(job))
        outcome = msgspec.json.decode(output, type=Outcome)
    except UnicodeEncodeError:  # The environment can hold bytes that are no text.
        raise GaugeError("push_url") from None
    except TimeoutError:
        raise GaugeError("push_unreachable") from None
    except OSError as error:
        raise GaugeError("push_crashed", cause=error.strerror) from None
    except msgspec.DecodeError:
        raise GaugeError("push_crashed", cause=f"exit {code}") from None
    if outcome.error:
        raise GaugeError(outcome.error, status=outcome.status)
    return outcome
