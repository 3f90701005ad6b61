"""Which entries are one request. Pastes and logs go through the same four rounds."""
