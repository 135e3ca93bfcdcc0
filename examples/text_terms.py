"""How many terms does a text classifier need, and which scorer finds them?

The texts are docstrings from Python's own library, and the class is the package that each is from.
Information gain and χ² look at the class, and do well with few terms. Document frequency does not:
it starts with "the" and "a", and catches up later.
"""

import ast
import sqlite3
import sysconfig
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from automl_core import AutoClassifier

SCORERS = ("mutual_information", "chi2", "document_frequency")  # the first is information gain
# With nothing else tuned, the inner error at each size is plain cross-validation.
UNTUNED = {"multinomial_nb": {"smoothing": 0.1, "temperature": 1}}
CURVE = """
SELECT CAST(x AS INTEGER) AS terms, value FROM curve_points
WHERE run_id = ? AND curve = 'features' AND series = 'inner' AND metric = 'error'
"""


def docstrings(packages):
    library, found = Path(sysconfig.get_path("stdlib")), {}
    for package in packages:
        for file in sorted((library / package).glob("*.py")):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.FunctionDef) and (text := ast.get_docstring(node)):
                    found[text] = package
    return pd.DataFrame({"text": list(found)}), list(found.values())


def errors(packages=("asyncio", "email", "logging", "unittest")):
    X, y = docstrings(packages)
    curves = {}
    with TemporaryDirectory() as folder:
        db = Path(folder, "automl.db")
        model = AutoClassifier(models=UNTUNED, params=UNTUNED, text="text", outer=None, db=db)
        for scorer in SCORERS:
            model.set_params(scorers=scorer, strategies=["all", "top_k"]).fit(X, y)
            with closing(sqlite3.connect(db)) as connection:
                curves[scorer] = dict(connection.execute(CURVE, [model.run_]))
    return pd.DataFrame(curves).dropna().sort_index().rename_axis("terms")


if __name__ == "__main__":
    print(errors().round(3))
