"""The frozen values that pass between all the other packages."""
