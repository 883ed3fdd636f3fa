"""Export to real Robocode, and the rankings of its league."""
