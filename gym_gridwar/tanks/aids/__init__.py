"""`actions="relative"` and `observation="waves"`. An exported robot has a twin of each part."""
