"""From files and data frames to tables, and from tables back to files."""
