"""Each program's output: how to know it, and what each kind of line in it means."""
