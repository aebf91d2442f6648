"""A balance that the user describes in `[routes.NAME]`: where to ask, and where the number is in the reply."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from itertools import islice
from urllib.parse import unquote, urlsplit

from ..base.text import provider_text
from . import new_api
from .provider import Provider
from .readings import Funds, Unreadable, wallet
from .reply import Reply

MAX_SUGGESTIONS = 8


def _number(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def _numbers(value: object, trail: tuple[str, ...] = ()) -> Iterator[tuple[str, Decimal]]:
    """Every number in a document, with its dotted field."""
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(inner, (*trail, str(name)))
    elif (number := _number(value)) is not None:
        yield ".".join(trail), number


def _parse(reply: Reply, *, field: str, currency: str, scale: Decimal) -> Funds:
    numbers = dict(_numbers(reply.decode(object)))
    if not numbers:
        raise Unreadable("no_numbers")
    if field not in numbers:
        raise Unreadable("no_field", provider_text(", ".join(islice(numbers, MAX_SUGGESTIONS)), 200))
    return wallet(currency, numbers[field] * scale)


def describe(path: str, field: str, currency: str, scale: Decimal) -> Provider:
    """The provider for one description. A path that New API limits is limited here too."""
    plain_path = posixpath.normpath(unquote(urlsplit(path).path)).lower()
    return replace(
        PROVIDER,
        paths=(path,),
        parse=partial(_parse, field=field, currency=currency, scale=scale),
        limit=new_api.LIMIT if plain_path.endswith(new_api.USAGE_PATH.rstrip("/")) else None,
        description=f"{path} {field} {currency} {scale.normalize():f}",
    )


def _parse_undescribed(_reply: Reply) -> Funds:
    raise Unreadable("incomplete", "path, field, currency")


# It names all described accounts. Only what `describe` makes of it can be read.
PROVIDER = Provider(id="custom", name="Custom", paths=(), parse=_parse_undescribed)
