"""Going through the installer and the uninstaller with Enter, as most users do, with a picture of each page."""

from dsh_gauge.demo.harness import wait_for
from tests.wine.windows import PATIENCE


def click_through_installer(gauge, screen, installer, name, pages, words, has_copied):
    """`has_copied` tells when the new Python is there, which is needed to read the last page."""
    process = gauge.windows.start(installer)
    window = screen.wait("dsh-gauge (安装|Setup)")
    for page in pages:
        screen.shoot(f"{name}-{page}", window)
        screen.press(window, "Return")
    screen.shoot(f"{name}-progress", window)
    wait_for(has_copied, PATIENCE, 0.5)
    wait_for(lambda: words("installer.finish") in gauge.inside("dialog_texts"), PATIENCE, 0.5)
    screen.shoot(f"{name}-finish", window)
    screen.press(window, "Return")
    assert process.wait(PATIENCE) == 0


def click_through_uninstaller(gauge, screen, name):
    gauge.windows.start(gauge.folder / "uninstall.exe")
    window = screen.wait("dsh-gauge (解除安装|卸载|Uninstall)")
    screen.shoot(f"{name}-question", window)
    screen.press(window, "Return")
    wait_for(lambda: not gauge.shortcut.exists(), PATIENCE)
    screen.shoot(f"{name}-finish", window)
    screen.press(window, "Return")
    gauge.wait_until_removed()
