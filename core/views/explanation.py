"""How a failure would be treated, in words: for `explain` and for the box in the settings."""

from datetime import datetime

from ..base.language import Words
from ..base.text import one_line
from ..failures.failure import Failure
from ..failures.verdict import read_failure
from ..settings import ResumeSettings
from ..tasks.schedule import next_reset


def explain_failure(message: str, settings: ResumeSettings, words: Words, now: datetime) -> list[str]:
    verdict = read_failure(Failure(message), now.astimezone(), settings.patterns)
    treatment = "quota" if verdict.kind == "other" and settings.all_errors else verdict.kind
    at = verdict.reset_at or next_reset(now, settings.reset_hours)
    evidence = words("explain.evidence", text=one_line(verdict.evidence, 80)) if verdict.evidence else ""
    return [
        words("explain.kind", kind=verdict.kind, name=words(f"kind.{verdict.kind}")),
        words("explain.rule", rule=verdict.rule, meaning=words(f"rule.{verdict.rule}"), evidence=evidence),
        words(f"explain.{'stated' if verdict.reset_at else treatment}", at=words.clock(at, now)),
    ]
