"""Stubs generated from `proto/haggler/v1` by `make stubs`. Do not edit."""
