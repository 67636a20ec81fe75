"""Haggles as buyer or seller, within its owner's limit."""
