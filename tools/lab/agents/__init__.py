"""The coding agents. Each file has a `run` that sets one up and drives its command."""
