"""What identifies the rows of a run or an evaluation: a lasting path, or a hash."""

import hashlib
import json
from pathlib import Path

from automl_core.core.table import Dataset


def lasting(path: Path) -> str | None:
    """Where the file can be read again, unless it was a pipe."""
    return str(path.resolve()) if path != Path("-") and path.is_file() else None


def digest_of(dataset: Dataset) -> str:
    table, weights = dataset.table, dataset.info.weights
    digest = hashlib.sha256(json.dumps([table.layout.columns, dataset.classes]).encode())
    sparse = table.sparse
    stored = () if sparse is None else (sparse.indptr, sparse.indices, sparse.data)
    for array in (dataset.y, table.dense, *stored, *(() if weights is None else (weights,))):
        digest.update(array.tobytes())
    return digest.hexdigest()


def file_digest(path: Path) -> str | None:
    """The SHA-256 of a file that can be read again."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if lasting(path) else None
