"""Real Robocode as the engine: it replaces the tick, and all else runs as in our own."""
