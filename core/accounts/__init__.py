"""What pays for a route: its readings, its level, what it spends, and when to read it again."""
