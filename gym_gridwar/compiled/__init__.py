"""What compiled code is made from, whatever the game."""
