"""Splits, tuning and the nested loop. Nothing here knows of files, SQL or terminals."""
