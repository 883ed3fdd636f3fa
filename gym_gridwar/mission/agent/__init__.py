"""The vehicle's observations and rewards."""
