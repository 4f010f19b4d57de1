"""Checkpoints, and playing the networks in them."""
