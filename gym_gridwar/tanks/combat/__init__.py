"""The craft of a duel, from a tank's own senses. Our robots and the learner's aids share it."""
