"""The plugin as a bundle."""

import json
import shutil
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def add_bundle(home, source="file:dsh-gauge"):
    """Leave behind what `dsh plugin add` does. The web profile must have run once."""
    profile = home.harness / "profiles/web"
    shutil.copytree(CHECKOUT / "plugin", profile / "node_modules/dsh-gauge/plugin")
    shutil.copy(CHECKOUT / "package.json", profile / "node_modules/dsh-gauge")
    manifest = json.loads((profile / "package.json").read_text())
    manifest["dependencies"]["dsh-gauge"] = source
    manifest["dsh"]["profile"]["bundles"].append("dsh-gauge")
    (profile / "package.json").write_text(json.dumps(manifest))
