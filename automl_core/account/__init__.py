"""What a run found, as every surface tells it."""
