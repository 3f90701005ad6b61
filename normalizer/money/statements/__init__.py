"""Statements from vendors, clouds and spreadsheets, read into one kind of line."""
