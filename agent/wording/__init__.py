"""Puts a move into words, with answers from the listing and the notes."""
