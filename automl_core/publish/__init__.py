"""Handing a model over: its equation in other languages, its intervals and its explanations."""
