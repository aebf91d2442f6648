"""Changes to the Harness home: our plugin, and the two plugins that it replaces."""
