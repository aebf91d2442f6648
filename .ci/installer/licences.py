"""The licence of everything in the installer, in a folder for each part, and a list of the parts."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

# These come with conda's Python, and no file of theirs is bundled.
NOT_BUNDLED = {"ca-certificates", "pip", "python_abi", "tk", "tzdata", "ucrt", "vc", "vcomp14"}
# SQLite is in the public domain, and has no licence text.
WITHOUT_TEXT = {"libsqlite"}
# The wheels of Qt for Python lack the text of the LGPL, and of the GPL that it builds on.
QT_PACKAGES = {"pyside6_essentials", "shiboken6"}
LGPL = [Path("/usr/share/common-licenses/LGPL-3"), Path("/usr/share/common-licenses/GPL-3")]
NSIS = Path("/usr/share/doc/nsis/copyright")
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


class Part(NamedTuple):
    name: str
    version: str
    texts: list[Path]


def collect(project: Path, work: Path, site: Path, folder: Path) -> None:
    parts = [
        *_wheels(site),
        *(part for part in _conda_packages(work / "windows") if part.name not in NOT_BUNDLED),
        *(part for part in _conda_packages(work / "tools") if part.name == "distlib"),
        Part("nsis", "3", [NSIS]),
        Part("public-prices", "", [project / "assets" / "public_prices.LICENSE.txt"]),
    ]
    for part in parts:
        if not part.texts and part.name not in WITHOUT_TEXT:
            sys.exit(f"No licence was found for {part.name}.")
        for text in part.texts:
            (folder / part.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(text, folder / part.name / (text.name if text.suffix else f"{text.name}.txt"))
    versions = {part.name: part.version for part in parts}
    qt = versions["pyside6_essentials"]
    (folder / "README.txt").write_text(
        Path(__file__)
        .with_name("licences.txt")
        .read_text("utf-8")
        .format(
            qt=qt,
            qt_series=".".join(qt.split(".")[:2]),
            pystray=versions["pystray"],
            parts="\n".join(f"  {name} {version}".rstrip() for name, version in sorted(versions.items())),
        ),
        "utf-8",
        newline="\r\n",
    )


def _wheels(site: Path) -> Iterator[Part]:
    for wheel in distributions(path=[str(site)]):
        name = wheel.name.lower().replace("-", "_")
        notes = (file for file in wheel.files or () if file.parts[0].endswith(".dist-info"))
        texts = [site / file for file in notes if _LICENCE_FILE.search(str(file))]
        yield Part(name, wheel.version, LGPL if name in QT_PACKAGES else texts)


def _conda_packages(prefix: Path) -> Iterator[Part]:
    for path in (prefix / "conda-meta").glob("*.json"):
        record = json.loads(path.read_bytes())
        texts = Path(record["extracted_package_dir"], "info", "licenses").rglob("*")
        yield Part(record["name"], record["version"], [text for text in texts if text.is_file()])
