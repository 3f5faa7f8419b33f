"""make soak: the model and chaos, for as long as asked."""
