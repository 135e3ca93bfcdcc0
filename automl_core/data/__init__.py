"""Tables, and the matrices that a fold makes of them. `reading` builds tables from files."""
