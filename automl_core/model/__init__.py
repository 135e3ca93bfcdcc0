"""A fitted model: its predictions, intervals, explanations, equation and JSON."""
