"""Drawing the icon. Shapes are laid out on a grid of 16 and snapped to whole pixels, so edges stay sharp."""

from PIL import Image, ImageDraw

from .look import COLOURS, FILL_STEPS, Look

OVERSAMPLE = 4
PAUSED, ATTENTION = "#2f6fe4", "#c026a9"


class _Canvas:
    def __init__(self, size: int) -> None:
        self.size = size
        self.image = Image.new("RGBA", (size * OVERSAMPLE,) * 2)
        self.draw = ImageDraw.Draw(self.image)

    def at(self, units: float) -> int:
        """Each half is rounded from its own edge, so that a symmetric shape stays symmetric."""
        pixels = units * self.size / 16
        return (round(pixels) if units <= 8 else self.size - round(self.size - pixels)) * OVERSAMPLE

    def box(self, left: float, top: float, right: float, bottom: float) -> tuple[int, int, int, int]:
        return self.at(left), self.at(top), self.at(right) - 1, self.at(bottom) - 1

    def block(self, box: tuple[float, float, float, float], colour: str, radius: float = 0) -> None:
        self.draw.rounded_rectangle(self.box(*box), radius * self.size / 16 * OVERSAMPLE, colour)


def draw_icon(look: Look, size: int) -> Image.Image:
    canvas, colour, clear = _Canvas(size), COLOURS[look.level], "#0000"
    x = 6 if look.badge else 8  # The sign steps aside for the badge.
    if look.level == "critical":
        canvas.block((1, 1, 15, 15), colour, 3)
        canvas.block((x - 1, 3, x + 1, 10), "white", 0.4)
        canvas.block((x - 1, 11, x + 1, 13), "white", 0.4)
    elif look.level == "unknown":
        canvas.draw.ellipse(canvas.box(0, 0, 16, 16), colour)
        canvas.draw.arc(canvas.box(x - 3, 3, x + 3, 9), 180, 90, "white", round(1.8 * size / 16 * OVERSAMPLE))
        canvas.block((x - 1, 7.2, x + 1, 10), "white", 0.4)
        canvas.block((x - 1, 11, x + 1, 13), "white", 0.4)
    else:
        canvas.block((1, 0, 15, 16), colour, 3.5)
        canvas.block((3, 2, 13, 14), clear, 1.5)
        canvas.block((4, 12.5 - 9.5 * look.fill / FILL_STEPS, 12, 13), colour, 0.6)
        if look.level == "low":
            canvas.draw.polygon(
                [(canvas.at(across), canvas.at(down)) for across, down in ((5, 4), (11, 4), (8, 8))], colour
            )
    if look.faded:
        canvas.image.putalpha(canvas.image.getchannel("A").point(lambda alpha: alpha * 0.5))
    if look.badge:
        canvas.block((8, 8, 18, 18), clear, 2)
    if look.badge == "attention":
        canvas.draw.ellipse(canvas.box(8.6, 8.6, 16, 16), ATTENTION)
        canvas.block((12, 10, 13, 13), "white")
        canvas.block((12, 14, 13, 15), "white")
    elif look.badge == "paused":
        canvas.block((9, 9, 16, 16), PAUSED, 1.6)
        canvas.block((11, 10.6, 12, 14.4), "white")
        canvas.block((13, 10.6, 14, 14.4), "white")
    return canvas.image.reduce(OVERSAMPLE)
