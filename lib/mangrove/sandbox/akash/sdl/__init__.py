"""Akash's own judgement of an SDL, as far as the stand-in models it."""
