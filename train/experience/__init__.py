"""The tables at which an algorithm learns, its opponents, and what it keeps of their play."""
