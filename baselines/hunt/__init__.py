"""The online game's policies, and the env in which they play the enemies."""
