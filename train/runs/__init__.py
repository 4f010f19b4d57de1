"""A training run: its folder, its curves, and starting, stopping and resuming it."""
