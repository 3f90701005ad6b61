"""Totals to money: rates, reports, statements."""
