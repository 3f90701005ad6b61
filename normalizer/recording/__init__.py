"""Records the calls of the vendors' own clients as they are made."""
