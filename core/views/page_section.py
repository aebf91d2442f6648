"""Our section in the Harness's settings as plain data: the balance cards and the main settings."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from ..accounts.levels import Level
from ..base.errors import GaugeError
from ..base.language import Words
from ..base.money import CURRENCIES, SYMBOLS, Currency, tidy
from ..settings import ResumeSettings, Settings
from ..settings.schema import AMOUNTS, as_table
from .account_status import AccountStatus
from .limits import caps_lines
from .page import Button, Deed, top_up_button
from .phrases import Phrases
from .status import Status

# The settings that the page shows, by their heading. None of them can hold a secret, or say where a key is sent.
FORM = {
    "settings.limits": ("limits.task", "limits.day", "limits.alarm", "limits.off_peak_only"),
    "page.levels": ("balance.low", "balance.critical", "balance.guard"),
    "settings.resume": ("resume.enabled", "resume.fallback", "resume.interrupted"),
    "settings.general": ("language", "notifications", "keep_awake", "start_with_harness"),
}
CHOICES = {
    "language": get_args(get_type_hints(Settings)["language"]),
    "resume.interrupted": get_args(get_type_hints(ResumeSettings)["interrupted"]),
}


class Option(Struct, frozen=True):
    id: str
    label: str


class Field(Struct, frozen=True):
    """`key` is the setting's dotted name, and `unit` the sign of an amount's currency.

    `warning` says why the value that is saved cannot take effect.
    """

    key: str
    kind: Literal["amount", "text", "switch", "choice"]
    label: str
    value: str | bool
    help: str = ""
    unit: str = ""
    options: tuple[Option, ...] = ()
    warning: str = ""


class Group(Struct, frozen=True):
    title: str
    fields: tuple[Field, ...]


class Card(Struct, frozen=True):
    id: str
    name: str
    left: str
    level: Level
    state: str
    fill: float
    lines: tuple[str, ...]
    buttons: tuple[Button, ...]


class Section(Struct, frozen=True):
    """`save` and `saved` are the words beside a field that is being changed."""

    title: str
    headline: str
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    cards: tuple[Card, ...] = ()
    groups: tuple[Group, ...] = ()
    save: str = ""
    saved: str = ""


def section(status: Status, settings: Settings, phrases: Phrases, warnings: Sequence[GaugeError] = ()) -> Section:
    """Each of the `warnings` is shown at the field of the setting that it names."""
    words, table = phrases.words, as_table(settings)

    def field(name: str) -> Field:
        sentences = (words.error(error, beside_field=True) for error in warnings if error.setting == name)
        return replace(_field(name, table, status.limits.currency, words), warning=words.join(sentences))

    groups = (Group(words(title), tuple(map(field, names))) for title, names in FORM.items())
    return Section(
        title=words("page.title"),
        headline=phrases.headline(status).text,
        notes=tuple(caps_lines(status.limits, words)),
        problems=status.problems,
        cards=tuple(_card(account, phrases) for account in status.accounts),
        groups=tuple(groups),
        save=words("settings.save"),
        saved=words("settings.saved"),
    )


def stopped_section(words: Words) -> Section:
    return Section(words("page.title"), words("page.stopped"), notes=(words("page.stopped_help"),))


def is_in_form(key: str) -> bool:
    """Whether the page may change this setting."""
    return any(key in _keys(name) for names in FORM.values() for name in names)


def _keys(name: str) -> list[str]:
    return [f"{name}.{currency}" for currency in CURRENCIES] if name in AMOUNTS else [name]


def _field(name: str, table: dict[str, object], currency: Currency, words: Words) -> Field:
    last = name.rpartition(".")[2]
    key = f"{name}.{currency}" if name in AMOUNTS else name
    label = words(f"settings.{last}")
    match table[key]:
        case bool(is_on):
            return Field(key, "switch", label, is_on)
        case Decimal() as amount:
            written = f"{tidy(amount):f}" if amount else "0"
            return Field(key, "amount", label, written, words(f"settings.{last}_help"), SYMBOLS[currency])
        case [*names]:
            return Field(key, "text", label, ", ".join(map(str, names)), words(f"settings.{last}_help"))
        case chosen:
            options = tuple(Option(option, words(f"option.{last}_{option}")) for option in CHOICES[name])
            return Field(key, "choice", label, str(chosen), options=options)


def _card(account: AccountStatus, phrases: Phrases) -> Card:
    words = phrases.words
    top_up = top_up_button(account, words, is_primary=account.level in ("low", "critical"))
    return Card(
        id=account.id,
        name=account.name,
        left=phrases.left(account),
        level=account.level,
        state=" · ".join(filter(None, [words(f"level.{account.level}"), phrases.age(account)])),
        fill=account.fill,
        lines=phrases.card_lines(account),
        buttons=tuple(filter(None, [top_up, Button(words("fix.refresh"), Deed("refresh", account.id))])),
    )
