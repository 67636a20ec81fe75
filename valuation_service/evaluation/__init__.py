"""Measures valuations against known prices, beside baselines. Serving never imports it."""
