"""Ways to predict labels from features, one module per head."""
