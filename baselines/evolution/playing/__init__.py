"""How genomes and programs play, through an env and inside the engine."""
