"""A planner that knows only what the vehicle has observed."""
