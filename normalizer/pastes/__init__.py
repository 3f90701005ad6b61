"""Pasted text to records, and what would explain another number."""
