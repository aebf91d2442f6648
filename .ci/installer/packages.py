"""dsh-gauge and its dependencies for Windows, without the parts that it never loads."""

import compileall
import shutil
import subprocess
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

QT_MODULES = ("Core", "Gui", "Network", "Widgets")
QT_FILES = (
    *("*.py", "pyside6.abi3.dll", "plugins/platforms/qwindows.dll", "plugins/styles/qmodernwindowsstyle.dll"),
    *(f"Qt{module}.pyd" for module in QT_MODULES),
    *(f"Qt6{module}.dll" for module in QT_MODULES),
)
UNUSED = (
    *("bin", ".lock", "**/*.pyi", "**/*.lib", "*/tests"),
    # uv notes the folder that it built from.
    *("*.dist-info/direct_url.json", "*.dist-info/uv_*.json"),
    # These are second copies of Microsoft's runtime.
    *("shiboken6/concrt*.dll", "shiboken6/msvcp*.dll", "shiboken6/vc*.dll"),
    # The icon is drawn from shapes, so Pillow needs no fonts, colour profiles or photo formats.
    *("PIL/_avif.*.pyd", "PIL/_imagingcms.*.pyd", "PIL/_imagingft.*.pyd", "PIL/_imagingtk.*.pyd", "PIL/_webp.*.pyd"),
)


def install(project: Path, work: Path, site: Path) -> None:
    _copy_project(project, work / "project")
    uv = ["uv", "pip", "install", "--quiet", "--link-mode=copy", f"--python={sys.executable}"]
    target = [f"--target={site}", "--python-platform=x86_64-pc-windows-msvc"]
    subprocess.run([*uv, *target, f"{work / 'project'}[installer]"], check=True)
    shutil.copytree(Path(__file__).with_name("dsh_gauge_setup"), site / "dsh_gauge_setup")
    _trim_qt(site / "PySide6", work / "PySide6")
    for path in [path for pattern in (*UNUSED, "**/__pycache__") for path in site.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    # Python never compares this bytecode with its source, so it has no reason to write to the installed folder.
    mode = PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(site, quiet=1, stripdir=str(site), invalidation_mode=mode, workers=0):
        sys.exit("Not every module could be compiled.")


def _copy_project(project: Path, copy: Path) -> None:
    """setuptools would also pack whatever an earlier build has left in the checkout's `build/`."""
    shutil.copytree(project, copy, ignore=shutil.ignore_patterns(".*", "build", "dist", "docs", "tests", "*.egg-info"))


def _trim_qt(package: Path, whole: Path) -> None:
    package.rename(whole)
    for pattern in QT_FILES:
        found = list(whole.glob(pattern))
        if not found:
            sys.exit(f"PySide6 has no {pattern}.")
        for source in found:
            target = package / source.relative_to(whole)
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
