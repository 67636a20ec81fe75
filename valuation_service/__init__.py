"""Values an item from its comparables, fits the model that does so, and serves it."""
