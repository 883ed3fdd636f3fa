"""The papers' experiments, and the leaderboard."""
