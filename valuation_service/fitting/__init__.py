"""Fits a market's model. It needs torch, so serving never imports it."""
