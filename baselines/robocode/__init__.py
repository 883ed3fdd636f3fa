"""Export to real Robocode, and the figures of its league."""
