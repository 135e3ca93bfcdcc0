"""Studies of a finished run, which repeat its searches on other rows or labels."""
