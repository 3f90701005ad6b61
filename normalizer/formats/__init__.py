"""All that is particular to a vendor or a program, as declarations."""
