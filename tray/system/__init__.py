"""What differs between desktops: starting at login, the display, and opening programs."""
