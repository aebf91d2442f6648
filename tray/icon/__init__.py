"""The tray icon: its looks, and the two back ends that show it."""
