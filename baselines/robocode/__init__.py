"""Real Robocode: exporting a trained tank, and battles in its engine."""
