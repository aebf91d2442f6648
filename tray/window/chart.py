"""What was left over time, with top-ups, stops and resumes marked."""

import math
from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from dsh_gauge.core.base.language import Words
from dsh_gauge.core.base.money import SYMBOLS
from dsh_gauge.core.storage.history import Mark, Series

from .widgets import Tone, colour, paint_box, surface

# Each kind has a shape of its own, as corner points, so that colour is not needed to tell them apart.
_MARKS: dict[str, tuple[Tone, tuple[tuple[float, float], ...]]] = {
    "top_up": ("ok", ((0, -5), (5, 4), (-5, 4))),
    "stop": ("critical", ((-4, -4), (4, -4), (4, 4), (-4, 4))),
    "resumed": ("accent", ((-4, -5), (5, 0), (-4, 5))),
}
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Chart(QWidget):
    def __init__(self, words: Words) -> None:
        super().__init__()
        self.setMinimumHeight(160)
        self.setAccessibleName(words("history.chart"))
        self._words = words
        self.series = Series("", [])
        self.marks: Sequence[Mark] = ()
        self._end = 0.0

    def plot(self, series: Series, marks: Sequence[Mark], now: datetime) -> None:
        self.series, self.marks, self._end = series, marks, now.timestamp()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        paint_box(self, surface(), colour("muted", 70), 8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour("muted"))
            if self.series.points:
                self._paint_series(painter)
            else:
                painter.drawText(self.rect(), _CENTRE, self._words("history.no_readings"))

    def _paint_series(self, painter: QPainter) -> None:
        points, line = self.series.points, self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(64, line + 52, -28, -line - 16)
        start = min(points[0][0], self._end - 600)
        step = _round_step(max(0.01, *(value for _, value in points)) / 4)
        top = step * max(1, math.ceil(max(value for _, value in points) / step))

        def x(at: float) -> float:
            return area.left() + area.width() * min(1, (at - start) / (self._end - start))

        def y(value: float) -> float:
            return area.bottom() - area.height() * max(0, value) / top

        for index in range(round(top / step) + 1):
            value = index * step
            painter.setPen(colour("muted", 40))
            painter.drawLine(QPointF(area.left(), y(value)), QPointF(area.right(), y(value)))
            painter.setPen(colour("muted"))
            symbol = next((sign for code, sign in SYMBOLS.items() if code == self.series.unit), None)
            label = f"{symbol}{value:g}" if symbol else f"{value:g}%"
            painter.drawText(QRectF(0, y(value) - line / 2, area.left() - 8, line), Qt.AlignmentFlag.AlignRight, label)
        for at, form in _time_ticks(start, self._end):
            label = self._words(form, at=datetime.fromtimestamp(at).astimezone())
            painter.drawText(QRectF(x(at) - 60, area.bottom() + 6, 120, line), _CENTRE, label)

        # A reading holds until the next one, so the line moves in steps.
        corners = [
            QPointF(x(at), y(value))
            for (since, value), (until, _) in zip(points, [*points[1:], (self._end, 0)], strict=True)
            for at in (since, until)
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour("accent", 30))
        painter.drawPolygon(QPolygonF([QPointF(corners[0].x(), area.bottom()), *corners, area.bottomRight()]))
        painter.setPen(QPen(colour("accent"), 1.6))
        painter.drawLines([point for pair in zip(corners, corners[1:], strict=False) for point in pair])  # noqa: RUF007
        self._paint_marks(painter, {(round(x(at)), kind) for at, kind in self.marks if at >= start}, area)

    def _paint_marks(self, painter: QPainter, marks: set[tuple[int, str]], area: QRectF) -> None:
        line, left = self.fontMetrics().height(), area.left()
        for lane, (kind, (tone, corners)) in enumerate(_MARKS.items()):
            shape, label = (QPolygonF([QPointF(*corner) for corner in corners]), self._words(f"history.mark_{kind}"))
            places = [QPointF(x, area.top() - 30 + 10 * lane) for x, found in marks if found == kind]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(tone))
            for place in (QPointF(left + 5, 8 + line / 2), *places):
                painter.drawPolygon(shape.translated(place))
            painter.setPen(QPen(colour(tone, 90), 1, Qt.PenStyle.DotLine))
            for place in places if len(places) < 30 else ():
                painter.drawLine(place, QPointF(place.x(), area.bottom()))
            painter.setPen(colour("muted"))
            painter.drawText(QRectF(left + 16, 8, 200, line), Qt.AlignmentFlag.AlignLeft, label)
            left += self.fontMetrics().horizontalAdvance(label) + 36


def _round_step(least: float) -> float:
    """The next of 1, 2, 2.5, 5 or 10 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if power * factor >= least)


def _time_ticks(start: float, end: float) -> list[tuple[float, str]]:
    """Up to seven round local times, each with the way to write it."""
    minutes = (2, 5, 10, 30, 60, 180, 360, 1440, 2 * 1440, 7 * 1440, 14 * 1440, 60 * 1440)
    step = 60 * next((size for size in minutes if end - start <= 7 * 60 * size), minutes[-1])
    midnight = datetime.fromtimestamp(end).astimezone().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    indexes = range(math.ceil((start - midnight) / step), math.floor((end - midnight) / step) + 1)
    return [(midnight + index * step, "time.near" if step < 86400 else "time.day") for index in indexes]
