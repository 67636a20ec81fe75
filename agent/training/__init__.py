"""Learning from human dialogues, and measuring against them. Serving code never imports this."""
