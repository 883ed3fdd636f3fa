"""The vehicle's observations."""
