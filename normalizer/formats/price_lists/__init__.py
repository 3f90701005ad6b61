"""One reader for each public price file."""
