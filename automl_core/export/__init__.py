"""A stored run as files that stand without the database."""
