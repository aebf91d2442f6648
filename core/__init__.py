"""Everything that decides and stores. No GUI is imported here."""

VERSION = "0.2.0"
