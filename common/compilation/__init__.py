"""How the game's inner loops are compiled by Numba, and where the result is kept."""
