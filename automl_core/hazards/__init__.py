"""What in a table would make an estimate or a prediction mislead."""
