"""One round of a small two-player game as a tree, for exact analysis.

While the stock is never recycled, every card that a player has held is still in its hand or was discarded in public.
So the public events and a player's present cards are a whole information state, and histories that differ only in
the order of private draws can be merged. The tree has a node for each sequence of public events. At each node a
player has a list of private states: the hands that it may hold there.

Player 0 plays first, and player 1 deals. Moves, scores and results all come from the engine.
"""
