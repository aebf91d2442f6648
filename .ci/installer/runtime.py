"""Python for Windows: the parts of conda-forge's that the app can need."""

import py_compile
import shutil
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

NAME = f"python{sys.version_info.major}{sys.version_info.minor}"
SITE_PACKAGES = "site-packages"

PROGRAMS = ("python.exe", "pythonw.exe", "python3.dll", f"{NAME}.dll")
# Python and Qt share one copy of Microsoft's C++ runtime. The C runtime is part of Windows 10.
MICROSOFT = ("vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll", "msvcp140_1.dll", "msvcp140_2.dll")
LIBRARIES = (
    *("ffi-*.dll", "libbz2.dll", "libcrypto-*.dll", "libexpat.dll", "liblzma.dll"),
    *("libmpdec-*.dll", "libssl-*.dll", "sqlite3.dll", "zlib.dll"),
)
UNUSED_EXTENSIONS = ("_test*", "_ctypes_test*", "_tkinter*", "xxlimited*", "*.ico")
UNUSED_MODULES = {
    *("ensurepip", "idlelib", "pydoc_data", "site-packages", "test", "tkinter"),
    *("turtle.py", "turtledemo", "venv", "_pyrepl"),
}


def copy_python(conda: Path, runtime: Path) -> None:
    shutil.copytree(conda / "DLLs", runtime, ignore=shutil.ignore_patterns(*UNUSED_EXTENSIONS))
    for name in (*PROGRAMS, *MICROSOFT):
        shutil.copy(conda / name, runtime)
    for pattern in LIBRARIES:
        [library] = (conda / "Library" / "bin").glob(pattern)
        shutil.copy(library, runtime)
    _pack_standard_library(conda / "Lib", runtime / f"{NAME}.zip")
    # With this file Python looks nowhere else, whatever PYTHONHOME and PYTHONPATH say.
    (runtime / f"{NAME}._pth").write_text(f"{NAME}.zip\n.\n{SITE_PACKAGES}\n")


def _pack_standard_library(library: Path, path: Path) -> None:
    """Only bytecode goes in, without docstrings. It is stored as it is, since NSIS compresses better than zip."""
    with zipfile.ZipFile(path, "w") as archive, TemporaryDirectory() as scratch:
        compiled = str(Path(scratch) / "module.pyc")
        for source in sorted(library.rglob("*.py")):
            name = source.relative_to(library)
            if name.parts[0] not in UNUSED_MODULES:
                py_compile.compile(str(source), compiled, str(name), doraise=True, optimize=2)
                archive.write(compiled, name.with_suffix(".pyc"))
