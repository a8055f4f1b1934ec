"""What a fitted model needs to predict, and the file that holds it."""
