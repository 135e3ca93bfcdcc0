"""Runs in SQLite or PostgreSQL.

Functions here take a connection, so the caller decides what one transaction holds:

    with open_database("automl.db").reading() as connection:
        summary = load_summary(connection, find_run(connection, "last"))

Only `searches` and `predictions` import NumPy, so that reading a summary starts quickly.
"""
