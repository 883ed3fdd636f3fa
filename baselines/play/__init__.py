"""Games for a person to play or watch. Everything but the terminal needs the `render` extra."""
