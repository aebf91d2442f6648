"""The standing of each session. It is read from the store when first needed, and written with `save`."""

from collections.abc import Callable, Collection, Mapping

from ..storage.store import Store
from ..tasks.standing import Detour, Standing


class Standings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[str, Standing] = store.standings_with_detours()
        self._unsaved: set[str] = set()

    def of(self, session: str) -> Standing:
        if session not in self._loaded:
            self._loaded[session] = self._store.standing(session) or Standing()
        return self._loaded[session]

    def detours(self) -> Mapping[str, Detour]:
        return {session: standing.detour for session, standing in self._loaded.items() if standing.detour}

    def change(self, session: str, change: Callable[[Standing], Standing]) -> None:
        if (after := change(self.of(session))) != self._loaded[session]:
            self._loaded[session] = after
            self._unsaved.add(session)

    def save(self) -> None:
        if self._unsaved:
            self._store.save_standings({session: self._loaded[session] for session in self._unsaved})
            self._unsaved = set()

    def keep_only(self, sessions: Collection[str]) -> None:
        """Drop from memory what no task needs."""
        self._loaded = {
            session: standing
            for session, standing in self._loaded.items()
            if session in sessions or session in self._unsaved or standing.detour
        }
