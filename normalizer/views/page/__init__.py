"""What the page's buttons and fields do."""
