"""The baselines that follow fixed rules."""
