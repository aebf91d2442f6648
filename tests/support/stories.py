"""Replies and mishaps that many stories in the real Harness share."""

import threading
from decimal import Decimal

from dsh_gauge.demo.provider import Call, Page, Say, refusal
from tests.support.stack import RESUME

NO_MONEY = refusal(402, "Insufficient Balance")
DOWN = refusal(500, "Internal server error")
WEEKLY = refusal(429, "Weekly usage limit reached")
BAD_KEY = refusal(401, "Invalid API key")
GOAL = Call("create_goal", {"objective": "Port the parser", "max_goal_rounds": 2})
STUBBORN = [Call()] * 4
PASSED = "The earlier stop for money is over"


# What DeepSeek charges for its flash model outside peak hours, and a call that costs ¥0.10 at that.
LIST_PRICES = {"cache_read_input_tokens": Decimal("0.02"), "input_tokens": Decimal(1), "output_tokens": Decimal(4)}
DIME = {"input_tokens": 4000, "cache_read_input_tokens": 0, "output_tokens": 24_000}


def charge(stack, usage=DIME, times=1):
    """Have the stand-in bill every call by its tokens, at `times` the listed prices."""
    stack.gauge.home.prices.write_text("[deepseek.peak]\nfactor = 1\n")
    stack.provider.usage = usage
    stack.provider.prices = {name: price * Decimal(times) for name, price in LIST_PRICES.items()}


def billed(stack):
    return sum(request.cost for request in (*stack.provider.requests, *stack.provider.side_requests))


def subagent(name):
    return Call("subagent", {"description": name, "prompt": f"Do: {name}"})


def write(file, content="Next: the grammar"):
    return Call("write", {"file_path": file, "content": content})


def run_dry(stack, then=NO_MONEY):
    def reply(_):
        stack.provider.balance = Decimal(0)
        return then

    return reply


def drain(stack, then):
    """A reply during which the wallet turns critical."""
    return lambda _: stack.set_balance("0.20") or then


def typing(stack, *texts, then):
    """A reply during which the user queues prompts."""

    def reply(request):
        for text in texts:
            stack.prompt(request.session, text)
        return then(request) if callable(then) else then

    return reply


class Slow:
    """A reply that comes only once the test lets it."""

    def __init__(self, reply=None):
        self.reply, self.asked, self.allowed = reply or Say(), threading.Event(), threading.Event()

    def __call__(self, _request):
        self.asked.set()
        self.allowed.wait(60)
        return self.reply

    def reached(self):
        assert self.asked.wait(60)

    def answer(self):
        self.allowed.set()


def wake_text(request):
    [text] = [text for text in request.new_texts if RESUME in text]
    return text


def plan_page(used, reset_ms=None):
    limit = {"type": "CREDIT_LIMIT", "unit": 3, "number": 5, "percentage": used, "nextResetTime": reset_ms}
    return {"/api/monitor/usage/quota/limit": Page(200, {"success": True, "data": {"limits": [limit]}})}
