"""A server on loopback that answers as the vendors do, and writes down what it billed."""
