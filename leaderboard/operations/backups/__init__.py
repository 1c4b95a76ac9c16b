"""A whole instance in one file, whichever database and storage it has."""
