"""Trains the Price Negotiator: its language, then its two heads, then those heads again by self-play."""
