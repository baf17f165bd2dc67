"""Networks from inputs to features, one module per architecture."""
