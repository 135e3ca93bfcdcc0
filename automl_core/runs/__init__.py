"""The glue between files, the engine and the store. It prints nothing, and knows nothing of click.

The command line, the Python estimators and a server all call these functions. Import them from
their modules: `documents` and `spreadsheet` stay free of NumPy, for commands that only read.
"""
