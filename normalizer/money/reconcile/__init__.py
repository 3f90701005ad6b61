"""A log held to a statement, and the causes of the gap between them."""
