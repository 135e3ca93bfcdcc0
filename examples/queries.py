"""Load each query of queries.sql into pandas. Usage: python queries.py [DATABASE]"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd


def load(database="automl.db"):
    """A DataFrame for each query, under the comment above it."""
    queries = Path(__file__).with_suffix(".sql").read_text().split("\n\n")
    read_only = f"{Path(database).resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(read_only, uri=True)) as connection:
        return {sql.splitlines()[0]: pd.read_sql(sql, connection) for sql in queries}


if __name__ == "__main__":
    for comment, frame in load(*sys.argv[1:]).items():
        print(comment, frame.to_string(index=False), "", sep="\n")
