"""What is asked of a run: evaluation, comparison, importance, permutation and curves."""
