"""How a compiled robot runs: its orders, its events and its blocking calls."""
