"""The few building blocks that the pages share. All text in them is plain, and all colours follow the theme."""

import html
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QTableView,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

Tone = Literal["plain", "muted", "ok", "low", "critical", "unknown", "accent"]
Index = QModelIndex | QPersistentModelIndex
T = TypeVar("T")

# For light and for dark backgrounds, each with enough contrast for small text.
_TONES = {
    "muted": ("#5f6672", "#a6adb8"),
    "unknown": ("#5f6672", "#a6adb8"),
    "ok": ("#15753a", "#5fd38a"),
    "low": ("#9a5b00", "#f5b041"),
    "critical": ("#c22727", "#ff8080"),
    "accent": ("#2563d6", "#7fb0ff"),
}


def is_dark() -> bool:
    return QGuiApplication.palette().window().color().lightness() < 128


def colour(tone: Tone, alpha: int = 255) -> QColor:
    found = QGuiApplication.palette().windowText().color() if tone == "plain" else QColor(_TONES[tone][is_dark()])
    found.setAlpha(alpha)
    return found


def surface() -> QColor:
    """The fill of a box. In the dark it is lighter than the window, so that the darker inputs show on it."""
    return colour("plain", 14) if is_dark() else QGuiApplication.palette().base().color()


class Text(QLabel):
    """A label that never reads its text as markup, and takes no room while it has none."""

    def __init__(
        self, text: str = "", tone: Tone = "plain", *, scale: float = 1, bold: bool = False, wrap: bool = True
    ) -> None:
        super().__init__()
        self._tone = tone
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        self.setFont(font)
        self.say(text, tone)

    def say(self, text: str, tone: Tone | None = None) -> None:
        self._tone = tone or self._tone
        self.setText(text)
        if not text or self.parentWidget():
            self.setVisible(bool(text))
        self._recolour()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationPaletteChange, QEvent.Type.PaletteChange):
            self._recolour()
        return super().event(event)

    def _recolour(self) -> None:
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.WindowText, colour(self._tone))
        if self.palette().windowText().color() != colour(self._tone):
            self.setPalette(palette)


class Badge(Text):
    def __init__(self) -> None:
        super().__init__(bold=True, wrap=False, scale=0.92)
        self.setContentsMargins(9, 2, 9, 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_box(self, colour(self._tone, 36), None, self.height() / 2)
        super().paintEvent(event)


class Card(QFrame):
    """A rounded box; with a tone it is tinted."""

    def __init__(self, *items: QWidget | QLayout, tone: Tone | None = None) -> None:
        super().__init__()
        self.tone = tone
        self.body = column(*items, spacing=6)
        self.body.setContentsMargins(16, 12, 16, 12)
        self.setLayout(self.body)

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_box(self, colour(self.tone, 22) if self.tone else surface(), colour(self.tone or "muted", 70), 8)


def paint_box(widget: QWidget, fill: QColor, edge: QColor | None, radius: float) -> None:
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(edge or QColor(Qt.GlobalColor.transparent))
        painter.setBrush(fill)
        painter.drawRoundedRect(QRectF(widget.rect()).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


def button(label: str, action: Callable[[], object]) -> QPushButton:
    made = QPushButton(label.replace("&", "&&"))
    made.setAutoDefault(True)
    made.clicked.connect(lambda: action())
    return made


def _fill(layout: QBoxLayout, items: Sequence[QWidget | QLayout | None], spacing: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(
                item, int(isinstance(layout, QHBoxLayout) and isinstance(item, QLabel) and item.wordWrap()) * 100
            )
    return layout


def row(*items: QWidget | QLayout | None, spacing: int = 8) -> QBoxLayout:
    """`None` is a gap that takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing)


def column(*items: QWidget | QLayout | None, spacing: int = 8) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, spacing)


def heading(text: str) -> Text:
    return Text(text, bold=True, scale=1.08)


def scrolling(content: QBoxLayout) -> QScrollArea:
    content.setContentsMargins(20, 16, 20, 16)
    inner = QWidget()
    inner.setLayout(content)
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(inner)
    return area


class Tabs(QTabWidget):
    """Flat, with a line under the open one."""

    def __init__(self, name: str) -> None:
        super().__init__(documentMode=True)
        bar = self.tabBar()
        bar.setAccessibleName(name)
        bar.setDrawBase(False)
        bar.setExpanding(False)
        self._restyle()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        self.tabBar().setStyleSheet(
            f"QTabBar::tab {{ border: 0; border-bottom: 2px solid transparent; background: transparent;"
            f" padding: 8px 2px 6px; margin: 2px 0 4px 20px; color: {colour('muted').name()}; }}"
            f"QTabBar::tab:selected {{ color: {colour('plain').name()}; border-color: {colour('accent').name()}; }}"
        )


class _Rows(QAbstractTableModel):
    def __init__(self, columns: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.columns = columns
        self.items: Sequence[object] = []
        self.cells: Callable[[Any], Sequence[str]] = tuple
        self.tones: Callable[[Any], Sequence[Tone]] | None = None

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | QColor | None:
        if not index.isValid():
            return None
        item, column = self.items[index.row()], index.column()
        if role == Qt.ItemDataRole.ForegroundRole and self.tones:
            return colour(self.tones(item)[column])
        if role == Qt.ItemDataRole.DisplayRole:
            return self.cells(item)[column]
        if role == Qt.ItemDataRole.ToolTipRole:  # A tooltip is always markup.
            return f"<qt>{html.escape(self.cells(item)[column])}</qt>"
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        return (
            self.columns[section]
            if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )


class Table(QTableView):
    """Rows of text. Only the visible ones are worded and drawn, so a thousand cost no more than ten."""

    def __init__(self, name: str, columns: Sequence[str], shares: Sequence[int]) -> None:
        super().__init__()
        self._rows, self._shares = _Rows(columns, self), shares
        self.setModel(self._rows)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setStretchLastSection(True)

    def set_rows(
        self,
        items: Sequence[T],
        cells: Callable[[T], Sequence[str]],
        tones: Callable[[T], Sequence[Tone]] | None = None,
    ) -> None:
        """One row for each item. `cells` and `tones` give an item's texts and their colours when it is drawn."""
        self._rows.cells, self._rows.tones = cells, tones
        if items != self._rows.items:
            self._rows.beginResetModel()
            self._rows.items = items
            self._rows.endResetModel()
        self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            for index, share in enumerate(self._shares):
                self.setColumnWidth(index, self.viewport().width() * share // sum(self._shares))
        return super().viewportEvent(event)
