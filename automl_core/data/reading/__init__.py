"""From files and Python objects to tables. Nothing here learns what a model may know."""
