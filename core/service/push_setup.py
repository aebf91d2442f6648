"""Adding and testing push URLs, for the command line and the window. Every call here blocks."""

import asyncio

from ..base.errors import GaugeError
from ..base.home import Home
from ..base.language import Words
from ..protocol.client import call
from ..storage.keys import read_secret
from ..storage.proxy_password import load_proxy
from ..storage.push_urls import (
    environment_targets,
    secret_name,
    split_urls,
    store_urls,
    stored_targets,
    target_name,
)
from ..storage.setup import load_setup
from .push_sending import LONGEST_SECONDS, TargetReport, check, send_tests


def add_urls(home: Home, pasted: str, words: Words) -> list[str]:
    """Store the URLs in a text, or none of them if one is bad. Returns a sentence for each."""
    urls, services = split_urls(pasted), {}
    if not urls:
        raise GaugeError("push_url")
    for number, url in enumerate(urls, 1):
        try:
            services[url] = asyncio.run(check(url))
        except GaugeError as error:
            error.setting = f"URL {number}" if len(urls) > 1 else ""
            raise
    return [words("push.added", name=target_name(target, words)) for target in store_urls(home, services)]


def try_urls(home: Home, words: Words) -> list[TargetReport]:
    """Send a test to every URL. A running app does it, since its URLs and its network are the ones that count."""
    try:
        call(home, "reload", object)
        return call(home, "push_test", list[TargetReport], timeout=LONGEST_SECONDS + 10)
    except GaugeError as error:
        if error.key != "not_running":
            raise
    stored = {target: read_secret(home, secret_name(target)) for target in stored_targets(home, load_setup(home))}
    return asyncio.run(send_tests({**stored, **environment_targets(home)}, load_proxy(home), words))


def report_urls(home: Home, words: Words) -> list[TargetReport]:
    """How each URL is doing. Nothing is sent."""
    try:
        return call(home, "push_report", list[TargetReport])
    except GaugeError as error:
        if error.key != "not_running":
            raise
    reports = [
        TargetReport(target_name(target, words), True, words("push.ready"))
        for target in stored_targets(home, load_setup(home))
    ]
    for target, url in environment_targets(home).items():
        try:
            asyncio.run(check(url))
            reports.append(TargetReport(target_name(target, words), True, words("push.ready")))
        except GaugeError as error:
            reports.append(TargetReport(target_name(target, words), False, words.error(error)))
    return reports
