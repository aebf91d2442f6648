"""A person at the window, with keyboard and mouse."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QLineEdit, QPlainTextEdit, QTableView


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def visible(self, kind):
        return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

    def text(self):
        return "\n".join(widget.text() for kind in (QLabel, QAbstractButton) for widget in self.visible(kind))

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def sees(self, words):
        def check():
            assert words in self.text()

        self.qtbot.waitUntil(check, timeout=30_000)

    def press(self, label):
        self.until(
            lambda: any(button.text() == label and button.isEnabled() for button in self.visible(QAbstractButton))
        )
        button = next(
            button for button in self.visible(QAbstractButton) if button.text() == label and button.isEnabled()
        )
        self.qtbot.keyClick(button, Qt.Key.Key_Space)

    def input(self, name):
        kinds = (QLineEdit, QPlainTextEdit, QComboBox)
        return next(widget for kind in kinds for widget in self.visible(kind) if widget.accessibleName() == name)

    def type(self, name, text):
        widget = self.input(name)
        widget.selectAll()
        (widget.insert if isinstance(widget, QLineEdit) else widget.insertPlainText)(text)

    def choose(self, name, option):
        box = self.input(name)
        box.setCurrentText(option)
        box.activated.emit(box.currentIndex())

    def cells(self):
        model = self.visible(QTableView)[0].model()
        return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]

    def open(self, page):
        self.window.open_page(page)
        self.qtbot.wait(10)
        return self
