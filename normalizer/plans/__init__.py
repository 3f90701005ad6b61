"""The fast path. It holds no rule: a plan repeats what the ordinary reader did with a like line."""
