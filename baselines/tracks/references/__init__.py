"""The reference results of the tracks, and the code that makes them."""
