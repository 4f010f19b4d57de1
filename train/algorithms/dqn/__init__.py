"""Deep Q-learning (arXiv 1312.5602)."""
