"""`automl serve`: an HTTP API, and pages.

The server's process only reads the database. Whatever opens a table or a model happens in a worker
process, so that it can be stopped, and cannot stall or crash the server. Such functions (`work`,
`survey`, `new_rows`, `case`) import the engine inside, so the server stays small.
"""
