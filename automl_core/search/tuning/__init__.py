"""One search, on training rows alone."""
