"""From a grid's cells to features and a target: what each column holds."""
