"""A usage object to five buckets, and the sums that would get them wrong."""
