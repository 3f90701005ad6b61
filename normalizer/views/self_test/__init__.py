"""The checks that the page, the command and pytest all run."""
