"""Each provider's format as a table, and the one walk that reads a usage object by it."""
