"""`prices`: where prices come from, what a model costs, and fetching the public table again."""

from datetime import date
from decimal import Decimal

import click

from dsh_gauge.core.accounts.prices import Listing, Prices
from dsh_gauge.core.accounts.public_prices import SECTIONS, SOURCE, SOURCE_URL, read_table
from dsh_gauge.core.base.errors import GaugeError
from dsh_gauge.core.base.money import SYMBOLS, Currency, tidy
from dsh_gauge.core.base.text import one_line
from dsh_gauge.core.storage.proxy_password import load_proxy

from .root import home, now, root, say, tell_app, words


def _prices() -> Prices:
    try:
        read_table(home().public_prices)
    except GaugeError as error:
        click.echo(words().error(error), err=True)
    return Prices(home().prices, home().public_prices)


def _dated(day: date | None) -> str:
    return str(day) if day else words()("prices.undated")


def _rate(amount: Decimal, currency: Currency) -> str:
    return f"{SYMBOLS[currency]}{tidy(amount, 6):f}"


def _say_listing(name: str, listing: Listing) -> None:
    for currency, price in listing.rates.items():
        hit, miss, output = (_rate(rate, currency) for rate in (price.hit, price.miss, price.output))
        dated, source = _dated(listing.dated), listing.source
        say("prices.model", name=name, hit=hit, miss=miss, output=output, dated=dated, source=source)


@root.group(help="prices", invoke_without_command=True)
@click.pass_context
def prices(context: click.Context) -> None:
    if context.invoked_subcommand:
        return
    known = _prices()
    for provider, listings in known.own_listings().items():
        origins = [(listing.dated, listing.source) for listing in listings.values()]
        for day, source in dict.fromkeys(origins):
            say("prices.table", name=provider, count=origins.count((day, source)), dated=_dated(day), source=source)
    for name, section in sorted(known.public.sections.items()):
        say("prices.table", name=name, count=len(section.models), dated=section.dated, source=SOURCE)
    say("prices.hint")


@prices.command("show", help="prices_show")
@click.argument("model")
@click.option("--provider", help="prices_provider")
def prices_show(model: str, provider: str | None) -> None:
    known = _prices()
    if provider:
        found = {provider: known.listing(provider, model)}
    else:
        found = {name: known.provider_listing(name, model) for name in (*SECTIONS, *known.own_listings())}
        found[words()("prices.elsewhere")] = known.list_price(model)
    if not any(found.values()):
        raise GaugeError("prices_unknown", model=one_line(model, 80), path=home().prices)
    for name, listing in found.items():
        if listing:
            _say_listing(name, listing)
    say("prices.unit")


@prices.command("refresh", help="prices_refresh")
@click.option("--url", default=SOURCE_URL, help="prices_url")
def prices_refresh(url: str) -> None:
    from dsh_gauge.core.service.price_refresh import refresh_prices

    count = refresh_prices(url, load_proxy(home()), home().public_prices, now().date())
    tell_app()
    say("prices.refreshed", count=count, path=home().public_prices)
