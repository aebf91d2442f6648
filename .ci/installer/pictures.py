"""The app's icon in the forms that Windows and NSIS want."""

from pathlib import Path

from PIL import Image

# NSIS scales each picture to its place, so they are drawn at twice their usual size.
SIDE_SIZE, HEADER_SIZE = (328, 628), (300, 114)
PALE_GREEN = "#e6f4ec"


def draw(source: Path, icon_file: Path, work: Path) -> None:
    icon = Image.open(source)
    icon.save(icon_file, sizes=[(size, size) for size in (16, 24, 32, 48, 64, 256)])
    _place(icon, 168, (80, 110), Image.new("RGB", SIDE_SIZE, PALE_GREEN)).save(work / "side.bmp")
    _place(icon, 72, (204, 21), Image.new("RGB", HEADER_SIZE, "white")).save(work / "header.bmp")


def _place(icon: Image.Image, size: int, corner: tuple[int, int], background: Image.Image) -> Image.Image:
    scaled = icon.resize((size, size), Image.Resampling.LANCZOS)
    background.paste(scaled, corner, scaled)
    return background
