"""From a table to a model, an honest estimate of its error, and a database of every trial."""
