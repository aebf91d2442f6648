"""Sentences about what the meter has found out about an account."""

from ..base.language import Words
from ..base.money import show
from .account_status import AccountStatus


class AccountPhrases:
    """Each sentence is empty while there is nothing to say."""

    def __init__(self, words: Words, account: AccountStatus) -> None:
        self._words, self._account = words, account

    def raised_lines(self) -> str:
        """The lines in force and the reason for them, while they lie above the user's thresholds."""
        estimate, currency = self._account.estimate, self._account.currency
        if not (estimate and currency and estimate.raised) or self._account.doubted:
            return ""
        stop = self._words("account.raised_stop", stop_at=show(estimate.stop_at, currency))
        low = self._words("account.raised_low", low_at=show(estimate.low_at, currency)) if estimate.low_at else ""
        return self._words.join([stop, low])

    def running_out(self) -> str:
        estimate = self._account.estimate
        if not (estimate and self._account.running_out) or self._account.level == "critical":
            return ""
        if estimate.seconds_left is None:
            return self._words("account.running_out_soon")
        return self._words("account.running_out", duration=self._words.duration(estimate.seconds_left))

    def doubt(self) -> str:
        if not self._account.doubted:
            return ""
        return self._words("account.doubted_plan") if self._account.windows else self._words("account.doubted_wallet")

    def key_limit(self) -> str:
        return self._words("account.key_limit") if self._account.key_limit else ""

    def learned_price(self) -> str:
        estimate = self._account.estimate
        if estimate is None or estimate.price_factor == 1:
            return ""
        return self._words("account.learned_price", factor=f"{round(float(estimate.price_factor), 2):g}")
