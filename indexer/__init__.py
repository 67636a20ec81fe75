"""Files to listings, listings to vectors, vectors to a market."""
