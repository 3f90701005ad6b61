"""Logs to totals, each request once. Nothing here knows a price."""
