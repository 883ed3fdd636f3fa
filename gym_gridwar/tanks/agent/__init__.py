"""A learning tank's observations, actions and rewards."""
