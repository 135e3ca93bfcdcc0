"""`automl serve`: an HTTP API, and pages, over `runs` and `store`.

The server's own process only reads the database. Whatever opens a table or a model happens in a
child process (`work`), so that it can be stopped, and cannot stall or crash the server.
"""
