"""Whether our plugin is in the Harness's files, and whether the plugins that it replaces are."""

from ..base.home import Home
from ..install import plugin, rivals
from .problems import Problems


class Installation:
    def __init__(self, home: Home, problems: Problems) -> None:
        self.has_plugin = home.plugin.exists()
        self.old_plugins: tuple[str, ...] = ()
        self._home, self._problems = home, problems
        self._is_checked = False

    def forget(self) -> None:
        """The next check installs the plugin again, as at a start."""
        self._is_checked = False

    def check(self, plugin_wanted: bool) -> None:
        home, problems = self._home, self._problems
        # Later edits to the patch file are the user's. Only a start or a repaired file installs again.
        installs = plugin_wanted and (not self._is_checked or problems.of("plugin"))
        self.has_plugin, self.old_plugins, self._is_checked = False, (), True
        with problems.reporting("plugin"):
            if installs:
                plugin.install(home)
            self.has_plugin = plugin.has_row(home) or (home.plugin.exists() and plugin.is_installed(home))
        with problems.reporting("rivals"):
            if rivals.may_be_present(home):
                from ..install.old_plugins import find

                self.old_plugins = tuple(sorted({old.name for old in find(home)}))
