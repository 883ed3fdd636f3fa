"""Real Robocode as the engine. It replaces the tick, and everything else runs unchanged."""
