"""Plays back ends against scripted opponents, and scores them."""
