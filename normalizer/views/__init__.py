"""Answers for people: HTML, Markdown, CSV and the terminal."""
