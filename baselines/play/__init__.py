"""The two games for a person to play. They need the `render` extra."""
