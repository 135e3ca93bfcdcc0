"""Many searches: the nested loop, and the processes that run it."""
