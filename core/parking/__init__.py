"""Stopped tasks: what parks them, when they are due, and what ends their wait."""
