"""From files and Python objects to tables, and from tables to the matrices that models take."""
