"""How a batch and an encoder give a loss, one module per method."""
