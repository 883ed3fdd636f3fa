"""The episodes of an evaluation of the vehicle's games, with their statistics, files and replay."""
