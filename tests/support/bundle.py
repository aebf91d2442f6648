"""The plugin as a bundle."""

import json
import shutil

from dsh_gauge.core.base.home import PACKAGE


def add_bundle(home):
    """Leave behind what `dsh plugin add` does. The web profile must have run once."""
    profile = home.harness / "profiles/web"
    shutil.copytree(PACKAGE / "plugin", profile / "node_modules/dsh-gauge")
    manifest = json.loads((profile / "package.json").read_text())
    manifest["dependencies"]["dsh-gauge"] = "0.1.0"
    manifest["dsh"]["profile"]["bundles"].append("dsh-gauge")
    (profile / "package.json").write_text(json.dumps(manifest))
