"""Text and files to plain objects. Nothing here knows what a token is."""
