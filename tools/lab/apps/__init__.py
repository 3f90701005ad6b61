"""Small apps, each run by the Python that has its library. They write into their folder."""
