"""Which account pays for each route, and which accounts each stored key can read."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.errors import Problem
from ..providers import PROVIDERS, deepseek, described, provider_at
from ..providers.provider import Provider
from ..settings import NO_PROVIDER, RouteSettings
from ..storage.diagnosis import ProfileNote, RouteNote, note_profiles
from .keyring_source import Key
from .recogniser import Recogniser
from .sources import InHarness, InKeyring, Source
from .state import State

OFFICIAL_ROUTE = "deepseek-official"


class _Claim(NamedTuple):
    source: Source
    provider: Provider
    is_guess: bool = False


@dataclass
class Match:
    """How one account is read. It is a guess if neither the host's name nor the user told its provider."""

    provider: Provider
    is_guess: bool
    sources: list[Source] = field(default_factory=list)


@dataclass
class Matching:
    """`unread` has the routes with no account, each with the reason. Those in `unknown` may yet be recognised."""

    accounts: dict[str, Match] = field(default_factory=dict)
    unread: list[tuple[InHarness, Problem]] = field(default_factory=list)
    unknown: list[InHarness] = field(default_factory=list)


def match_accounts(state: State, keys: Mapping[str, Key], proxy: str, recogniser: Recogniser) -> Matching:
    matching, claims = Matching(), []
    for harness in state.harnesses:
        for route in harness.setup.routes if harness.setup else ():
            source = InHarness(harness, route)
            match _claim_of_route(source, state.settings.routes.get(route.name), recogniser):
                case _Claim() as claim:
                    claims.append(claim)
                case Problem() as problem:
                    matching.unread.append((source, problem))
                case None:
                    matching.unread.append((source, recogniser.why_unknown(source)))
                    matching.unknown.append(source)
    for credential, key in keys.items():
        stored = InKeyring(credential, key, proxy)
        shared = [claim._replace(source=stored) for claim in claims if claim.source.credential == credential]
        remembered = list(_remembered_claims(stored, state, recogniser))
        claims += shared + remembered or [_claim_of_key(stored, state, recogniser)]
    # An account that exists keeps its id, so the claims that fit one come first.
    for claim in sorted(claims, key=lambda claim: _known_id(claim, state) is None):
        name = _known_id(claim, state) or _new_id(claim, state, matching)
        found = matching.accounts.setdefault(name, Match(claim.provider, claim.is_guess))
        if claim.source not in found.sources:
            found.sources.append(claim.source)
    return matching


def store_routes(state: State, matching: Matching) -> None:
    """Remember each open Harness's routes, for when it is closed and for `doctor`."""
    notes = {}
    for harness in state.harnesses:
        if harness.setup:
            state.accounts.map_routes(harness.hello.profile, harness.accounts)
            problems = {source.route.name: why for source, why in matching.unread if source.harness is harness}
            names = (route.name for route in harness.setup.routes)
            routes = tuple(RouteNote(name, harness.accounts.get(name), problems.get(name)) for name in names)
            notes[harness.hello.profile] = ProfileNote(harness.setup.version, routes)
    note_profiles(state.store, notes)


def named_provider(named: RouteSettings) -> Provider | Problem:
    """The provider that a `[routes.NAME]` table asks for."""
    if named.provider == NO_PROVIDER:
        return Problem("switched_off")
    if named.provider != described.PROVIDER.id:
        return PROVIDERS[named.provider]
    if named.lacking or named.currency is None:
        return Problem("incomplete", ", ".join(named.lacking))
    return described.describe(named.path, named.field, named.currency, named.scale)


def _claim_of_route(source: InHarness, named: RouteSettings | None, recogniser: Recogniser) -> _Claim | Problem | None:
    """None for a host that is not known yet."""
    route = source.route
    if route.signed_in:
        return _Claim(source, deepseek.PROVIDER)
    if not route.origin:
        return Problem("no_address")
    if named:
        chosen = named_provider(named)
        return chosen if isinstance(chosen, Problem) else _Claim(source, chosen)
    if owner := provider_at(route.origin, route.key_start):
        return _Claim(source, owner) if owner.pays_for(route.path) else Problem("paid_otherwise", owner.name)
    if recognised := recogniser.provider_at(route.origin):
        return _Claim(source, recognised, is_guess=True)
    if route.name == OFFICIAL_ROUTE:
        return _Claim(source, deepseek.PROVIDER, is_guess=True)
    return Problem("no_endpoint") if route.is_built_in else None


def _remembered_claims(source: InKeyring, state: State, recogniser: Recogniser) -> Iterator[_Claim]:
    """The accounts that this key pays for in the Harnesses that are closed."""
    open_profiles = {harness.hello.profile for harness in state.harnesses if harness.setup}
    for (profile, route), name in state.accounts.routes.items():
        if profile in open_profiles or name not in state.accounts.by_id:
            continue
        named = state.settings.routes.get(route)
        provider = named_provider(named) if named else PROVIDERS[state.accounts.by_id[name].record.provider]
        if isinstance(provider, Provider) and provider.paths:
            claim = _Claim(source, provider)
            if _known_id(claim, state) == name:
                yield claim if named or provider_at(source.origin) else _guess(source, provider, recogniser)


def _claim_of_key(source: InKeyring, state: State, recogniser: Recogniser) -> _Claim:
    """For a key that no route is known to use."""
    if owner := provider_at(source.origin, source.key.secret):
        return _Claim(source, owner)
    known = state.accounts.by_id.get(source.credential)
    return _guess(source, PROVIDERS[known.record.provider] if known else deepseek.PROVIDER, recogniser)


def _guess(source: InKeyring, so_far: Provider, recogniser: Recogniser) -> _Claim:
    return _Claim(source, recogniser.provider_at(source.origin) or so_far, is_guess=True)


def _further_id(claim: _Claim) -> str:
    """The first account of a key has the key's own hash as its id. Any further one has this."""
    text = f"{claim.source.credential}\n{claim.provider.id}\n{claim.provider.description}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _known_id(claim: _Claim, state: State) -> str | None:
    first = state.accounts.by_id.get(claim.source.credential)
    if _further_id(claim) in state.accounts.by_id:
        return _further_id(claim)
    return first.record.id if first and first.record.provider == claim.provider.id else None


def _new_id(claim: _Claim, state: State, matching: Matching) -> str:
    """An account that was never read was a wrong guess, and gives up its id."""
    credential = claim.source.credential
    if claim.provider.description:  # Another description means other amounts, and so another account.
        return _further_id(claim)
    if taken := matching.accounts.get(credential):
        return credential if taken.provider is claim.provider else _further_id(claim)
    first = state.accounts.by_id.get(credential)
    return _further_id(claim) if first and first.record.reading else credential
