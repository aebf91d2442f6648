"""Lays out the installed folder, and has NSIS pack it. `.ci/build-installer` runs this with the tools that it needs."""

import io
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import distlib  # type: ignore[import-not-found]
import licences
import packages
import pictures
import runtime
import sentences

SOURCES = Path(__file__).resolve().parent
PROJECT = SOURCES.parent.parent
MAX_BYTES = 30_000_000


def write_command(path: Path) -> None:
    """distlib's launcher starts the Python that is named after it, on the zip file that follows."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", "from dsh_gauge.tray.cli import main\nmain()\n")
    launcher = Path(distlib.__file__).with_name("t64.exe").read_bytes()
    path.parent.mkdir()
    path.write_bytes(launcher + b"#!<launcher_dir>\\..\\runtime\\python.exe\n" + script.getvalue())


def write_file_list(folder: Path, path: Path) -> None:
    """The uninstaller removes these and nothing else. A folder's line ends in a backslash, and follows its content."""
    lines = (
        str(item.relative_to(folder)).replace("/", "\\") + ("\\" if item.is_dir() else "")
        for item in sorted(folder.rglob("*"), reverse=True)
    )
    path.write_text("".join(f"{line}\n" for line in lines), "utf-16-le", newline="\r\n")


def build(work: Path) -> None:
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    folder, installer = work / "installed", PROJECT / "dist" / f"dsh-gauge-{version}-setup.exe"
    draft = work / installer.name
    site = folder / "runtime" / runtime.SITE_PACKAGES

    runtime.copy_python(work / "windows", folder / "runtime")
    packages.install(PROJECT, work, site)
    licences.collect(PROJECT, work, site, folder / "licenses")
    write_command(folder / "bin" / "dsh-gauge.exe")
    pictures.draw(PROJECT / "assets" / "icon.png", folder / "runtime" / "dsh-gauge.ico", work)
    write_file_list(folder, work / "dsh-gauge-files.txt")
    sentences.write(PROJECT / "assets" / "locale", version, work / "sentences.nsh")

    installed_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    definitions = {"VERSION": version, "WORK": work, "OUTPUT": draft, "KIB": installed_bytes // 1024}
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    subprocess.run(["makensis", "-V2", "-WX", "-INPUTCHARSET", "UTF8", *options, SOURCES / "installer.nsi"], check=True)
    size = draft.stat().st_size
    if size > MAX_BYTES:
        sys.exit(f"The installer has {size / 1e6:.1f} MB, and may have at most {MAX_BYTES / 1e6:.0f} MB.")
    installer.parent.mkdir(exist_ok=True)
    draft.replace(installer)
    print(f"{installer.relative_to(PROJECT)}: {size / 1e6:.1f} MB, and {installed_bytes / 1e6:.0f} MB once installed")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
