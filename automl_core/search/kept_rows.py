"""How many training rows a stored model holds, as kernel models and nearest neighbours do."""

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Matrix
from automl_core.core.records import Document
from automl_core.core.table import Table
from automl_core.model.predictor import Member
from automl_core.plugin.storage import stored_matrices

FEWEST = 3  # a column's least and greatest values are two rows too
ROUNDING = 1e-6  # wide enough for a plugin that keeps them in single precision


def kept_rows(member: Member, stored: Document, train: Table) -> int:
    """The rows of the largest matrix in `stored` that is made of training rows.

    One with exactly the shape of the training rows counts too: it holds them rescaled.
    """
    width = len(member.columns)
    matrices = [own for own in stored_matrices(stored, width) if own.shape[0] >= FEWEST]
    if not matrices:
        return 0
    X = member.encoder.transform(train)[:, member.columns]
    known = np.sort(_projected(X))
    margin = ROUNDING * np.abs(known).max()

    def is_kept(matrix: Matrix) -> bool:
        rows = _projected(matrix)
        above = np.searchsorted(known, rows + margin, "right")
        return bool((above > np.searchsorted(known, rows - margin)).all())

    def is_rescaled(matrix: Matrix) -> bool:
        return bool(matrix.shape == X.shape and width > 2 and width != len(train))

    return max((own.shape[0] for own in matrices if is_kept(own) or is_rescaled(own)), default=0)


def _projected(X: Matrix) -> Floats:
    """(rows,) a number that equal rows share."""
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    return np.asarray((X if sp.issparse(X) else np.nan_to_num(X)) @ direction)
