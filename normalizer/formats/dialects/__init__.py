"""What each count means in each usage format, as a table."""
