"""Turns what people type into acts, prices and terms."""
