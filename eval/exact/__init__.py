"""Exact analysis of small games: best responses, exploitability and CFR, on the tree of `envs/tree/`."""
