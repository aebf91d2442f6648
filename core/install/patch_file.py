"""Editing a `cordis.patch.yml` that belongs to the user.

The parser only finds where rows begin and end. Ours are spliced into the text, so every other byte stays as
it was: comments, quoting, `!!js` tags and line ends.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from ..base.errors import GaugeError
from ..base.files import read_text, write_atomic

BOM = "\ufeff"
MAX_NODES = 50_000
MAX_DEPTH = 64

Row = dict[str, Any]


class PatchFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = self._original = read_text(path)
        self._bom = BOM if self._text and path.read_bytes().startswith(BOM.encode()) else ""
        self._newline = next((end for end in ("\r\n", "\n", "\r") if end in self._text), "\n")
        self._root()

    def rows(self) -> Iterator[Row]:
        """Every row, and every entry that a row inserts. Scalars are strings; a `!!js` value is None."""
        root = self._root()
        for node in root.value if root else ():
            row = self._plain(node)
            yield row
            yield from (entry for entry in _list(row.get("insert")) if isinstance(entry, dict))

    def append(self, row: str) -> None:
        """Add a row, written in YAML's flow style, which fits into both kinds of list."""
        root, text, newline = self._root(), self._text, self._newline
        if root and root.flow_style:
            at = _end(root.value[-1]) if root.value else root.start_mark.index + 1
            addition = f", {row}" if root.value else row
        else:
            closing = re.search(r"(?m)^\.\.\.(?=\s|$)", text)
            at = closing.start() if closing else len(text)
            addition = " " * (root.start_mark.column if root else 0) + f"- {row}"
            addition = addition + newline if at == 0 or text[at - 1] == newline[-1] else newline + addition
        self._text = text[:at] + addition + text[at:]

    def remove(self, is_ours: Callable[[Row], bool]) -> None:
        """Take out the rows, and the inserted entries, that `is_ours` picks."""
        while found := self._find(is_ours):
            self._cut(*found)

    def save(self) -> bool:
        """Returns whether anything changed. The Harness does not start on a file that holds no list."""
        if self._text == self._original:
            return False
        if self._root() is None:
            if not self._text.strip() and not self.path.is_symlink():
                self.path.unlink()
                return True
            self.append("")
            head, _, rest = self._text.rpartition("- ")
            self._text = f"{head}[]{rest}"
        write_atomic(self.path, (self._bom + self._text).encode())
        return True

    def _root(self) -> SequenceNode | None:
        try:
            if re.search(rf"(?:[\[{{]\s*){{{MAX_DEPTH}}}", self._text):  # The parser would take seconds to give up.
                raise RecursionError
            root = YAML(pure=True).compose(self._text)
        except RecursionError:
            raise GaugeError("file_nesting", path=self.path) from None
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line if mark else self._text.count("\n", 0, getattr(error, "position", 0))
            cause = getattr(error, "problem", None) or getattr(error, "reason", "")
            raise GaugeError("file_syntax", path=self.path, line=line + 1, cause=cause) from None
        if root is None or (isinstance(root, ScalarNode) and not root.value):
            return None
        wrong = (
            next((n for n in root.value if not isinstance(n, MappingNode)), None)
            if isinstance(root, SequenceNode)
            else root
        )
        if wrong is not None:
            raise GaugeError("patch_shape", path=self.path, line=wrong.start_mark.line + 1)
        return root  # type: ignore[no-any-return]

    def _plain(self, top: Node) -> Any:
        budget = iter(range(MAX_NODES))  # Aliases can make a small file unfold without end.

        def plain(node: Node, depth: int) -> Any:
            if next(budget, None) is None or depth > MAX_DEPTH:
                raise GaugeError("file_nesting", path=self.path)
            if isinstance(node, MappingNode):
                return {str(key.value): plain(value, depth + 1) for key, value in node.value}
            if isinstance(node, SequenceNode):
                return [plain(item, depth + 1) for item in node.value]
            return None if str(node.tag).endswith((":js", ":null")) else node.value

        return plain(top, 0)

    def _find(self, is_ours: Callable[[Row], bool]) -> tuple[SequenceNode, Node] | None:
        root = self._root()
        if root is None:
            return None
        for node in root.value:
            if is_ours(self._plain(node)):
                return root, node
            inserted = next((value for key, value in node.value if key.value == "insert"), None)
            for entry in inserted.value if isinstance(inserted, SequenceNode) else ():
                if isinstance(entry, MappingNode) and is_ours(self._plain(entry)):
                    return (root, node) if len(inserted.value) == 1 else (inserted, entry)  # type: ignore[union-attr,return-value]
        return None

    def _cut(self, parent: SequenceNode, node: Node) -> None:
        text, start, end = self._text, node.start_mark.index, _end(node)
        if parent.flow_style:
            index = parent.value.index(node)
            if index:
                start = text.index(",", _end(parent.value[index - 1]))
            elif comma := re.compile(r"\s*, ?").match(text, end):
                end = comma.end()
        else:
            line_end = self._newline[-1]
            start = text.rfind(line_end, 0, text.rindex("-", 0, start)) + 1
            end = text.find(line_end, end) + 1 or len(text)
            if not text.endswith(line_end, 0, end):
                start = max(0, start - len(self._newline))
        self._text = text[:start] + text[end:]


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _end(node: Node) -> int:
    """Where a node's own text ends. A block's end mark lies beyond the comments that follow it."""
    if isinstance(node, MappingNode) and not node.flow_style:
        return _end(node.value[-1][1])
    if isinstance(node, SequenceNode) and not node.flow_style:
        return _end(node.value[-1])
    return int(node.end_mark.index)
