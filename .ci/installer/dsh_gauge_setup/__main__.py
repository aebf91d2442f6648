"""`python -m dsh_gauge_setup STEP`. A newer installer calls `stop` of the older version, so keep its form."""

import json
import sys
from pathlib import Path

from dsh_gauge.tray.system import launch

from . import processes, removal, user_path

FOLDER = Path(sys.executable).parent.parent

match sys.argv[1:]:
    case ["stop", apps_file]:
        if apps := processes.stop_all(FOLDER):
            Path(apps_file).write_text(json.dumps([launch.command(app.home, *app.options) for app in apps]), "utf-8")
    case ["restart", apps_file]:
        for _, *arguments in json.loads(Path(apps_file).read_text("utf-8")):
            launch.detached([str(FOLDER / "runtime" / "pythonw.exe"), *arguments])
    case ["add-to-path"]:
        user_path.add(FOLDER / "bin")
    case ["uninstall", data]:
        apps = processes.stop_all(FOLDER)
        user_path.remove(FOLDER / "bin")
        sys.exit(0 if removal.uninstall_everywhere([app.home for app in apps], purge=data == "purge") else 1)
    case _:
        sys.exit(2)
