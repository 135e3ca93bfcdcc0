"""The database's migrations. Opening a database runs those that are due."""
