"""The search for a best response in the full game, which bounds exploitability from below."""
