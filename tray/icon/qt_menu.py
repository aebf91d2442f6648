"""The tray's menu in Qt, changed in place.

A D-Bus panel shows the menu without telling, and a click there is lost if its entry has been replaced. So an entry is
kept for as long as it does the same thing, whatever comes and goes around it.
"""

import sys
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from dsh_gauge.core.views.menu import Action, Item, Menu

# Qt hands `&` and `_` to a D-Bus panel unescaped, and there they mark shortcuts. These look-alikes do not.
_NO_SHORTCUTS = str.maketrans({"&": "＆", "_": "＿"} if sys.platform == "linux" else {"&": "&&"})


class _Entry(NamedTuple):
    purpose: object
    action: QAction
    submenu: "QtMenu | None"


class QtMenu:
    def __init__(self, widget: QMenu, act: Callable[[Action], None]) -> None:
        self.widget, self._act = widget, act
        self._entries: list[_Entry] = []

    def show(self, items: Menu) -> None:
        old = self._entries
        matcher = SequenceMatcher(None, [entry.purpose for entry in old], [_purpose(item) for item in items])
        self._entries = []
        for change, old_start, old_end, start, end in matcher.get_opcodes():
            if change == "equal":
                self._entries += old[old_start:old_end]
                continue
            following = old[old_end].action if old_end < len(old) else None
            self._entries += [self._add(item, following) for item in items[start:end]]
            for entry in old[old_start:old_end]:
                self.widget.removeAction(entry.action)
                (entry.submenu.widget if entry.submenu else entry.action).deleteLater()
        for entry, item in zip(self._entries, items, strict=True):
            entry.action.setText(item.label.translate(_NO_SHORTCUTS))
            entry.action.setChecked(bool(item.checked))
            if entry.submenu:
                entry.submenu.show(item.children)

    def _add(self, item: Item, following: QAction | None) -> _Entry:
        submenu = QtMenu(QMenu(self.widget), self._act) if item.children else None
        action = submenu.widget.menuAction() if submenu else QAction(self.widget)
        action.setSeparator(not item.label)
        action.setEnabled(bool(item.action or submenu))
        action.setCheckable(item.checked is not None)
        if wanted := item.action:
            action.triggered.connect(lambda: self._act(wanted))
        if following:
            self.widget.insertAction(following, action)
        else:
            self.widget.addAction(action)
        return _Entry(_purpose(item), action, submenu)


def _purpose(item: Item) -> object:
    """A submenu is known by its first item, which names its task."""
    return bool(item.label), item.action, _purpose(item.children[0]) if item.children else None
