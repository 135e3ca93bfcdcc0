"""How alike the features are that the outer folds chose. This module imports nothing heavy."""

from collections.abc import Collection


def stability(frequencies: Collection[float], folds: int, features: int) -> float | None:
    """Nogueira, Sechidis and Brown's (2018): 1 if all folds agree, about 0 for random subsets.

    `frequencies` holds the share of folds that chose each feature, and may leave out the zeros.
    It is undefined with one fold, or if every fold took all the features or none.
    """
    chosen = sum(frequencies) / features
    if folds < 2 or not 0 < chosen < 1:
        return None
    variance = folds / (folds - 1) * sum(share * (1 - share) for share in frequencies) / features
    return 1 - variance / (chosen * (1 - chosen))
