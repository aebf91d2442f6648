"""The inputs of the settings form. Each holds one setting, and shows its own error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QWidget

from .widgets import Text


@dataclass
class Field:
    """`get` gives the value as it was typed; `set` takes it as the settings have it."""

    widget: QWidget
    get: Callable[[], object]
    set: Callable[[Any], object]
    edited: SignalInstance
    error: Text = field(default_factory=lambda: Text(tone="critical"))


class Choice(QComboBox):
    """Scrolling the page over it must not change a setting."""

    def __init__(self, options: Sequence[tuple[object, str]]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for value, label in options:
            self.addItem(label, value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self.findData(value))


def written(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)


def switch(label: str) -> Field:
    box = QCheckBox(label)
    return Field(box, box.isChecked, box.setChecked, box.clicked)


def choice(options: Sequence[tuple[object, str]]) -> Field:
    box = Choice(options)
    return Field(box, box.currentData, box.choose, box.activated)


def line(width: int | None = None) -> Field:
    edit = QLineEdit()
    if width:
        edit.setMaximumWidth(width)
    return Field(edit, edit.text, lambda value: edit.setText(written(value)), edit.textEdited)


def text(placeholder: str) -> Field:
    edit = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    edit.setFixedHeight(edit.fontMetrics().lineSpacing() * 3 + 14)
    return Field(
        edit,
        edit.toPlainText,
        lambda value: edit.setPlainText(value if isinstance(value, str) else "\n".join(value)),
        edit.textChanged,
    )
