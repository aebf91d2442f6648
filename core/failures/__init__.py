"""Reading a failed turn: whether waiting will help, and until when."""
