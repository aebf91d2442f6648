"""StepFun's wallet. The reply names no currency; the host decides it."""

from decimal import Decimal

from msgspec import Struct

from .provider import Provider
from .readings import Funds, Unreadable, wallet
from .reply import Reply


class _Account(Struct):
    """The cash and voucher totals beside the balance are lifetime sums, so they are not used."""

    balance: Decimal
    type: str = "prepaid"


def _parse(reply: Reply) -> Funds:
    account = reply.decode(_Account)
    if account.type == "postpaid":
        raise Unreadable("postpaid")
    return wallet("USD" if reply.host == "api.stepfun.ai" else "CNY", account.balance)


PROVIDER = Provider(
    id="stepfun",
    name="StepFun",
    paths=("/v1/accounts",),
    hosts={"api.stepfun.com": "https://platform.stepfun.com", "api.stepfun.ai": "https://platform.stepfun.ai"},
    parse=_parse,
    other_paths=r"/step_plan(/|$)",
)
