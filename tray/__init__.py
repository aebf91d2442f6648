"""Every face of the app: the tray, the window and the command line."""
