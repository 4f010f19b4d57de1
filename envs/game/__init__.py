"""The game itself: cards, rules, the engine, and what each seat may know."""
