"""How a compiled robot runs: its orders, its events, and the compiling of its routines."""
