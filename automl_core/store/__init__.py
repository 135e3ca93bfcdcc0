"""Runs in SQLite or PostgreSQL.

To read one, start from `open_run` in `stored`. The functions below it take a connection, so that
the caller decides what one transaction holds. Only `searches` and `predictions` import NumPy, so
that reading a summary starts quickly.
"""
