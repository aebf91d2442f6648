"""Seeded nights in the real Harness: mishaps, and what people do around them."""
