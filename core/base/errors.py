"""The one error that reaches users, and the reason why an account cannot be read."""

from pathlib import Path

from msgspec import Struct


class GaugeError(Exception):
    """A failure with a sentence for the user: `key` names it under `[error]` in the translations.

    `setting` is the dotted key of the setting at fault, so a form can put the sentence beside its field.
    `place` is the file and line where that setting stands.
    """

    def __init__(self, key: str, /, setting: str = "", **details: object) -> None:
        super().__init__(key)
        self.key = key
        self.setting = setting
        self.details = details
        self.place: tuple[Path, int] | None = None


class Problem(Struct, frozen=True):
    """Why there is no reading. `code` names a sentence under `[problem]` in the translations."""

    code: str
    detail: str = ""
