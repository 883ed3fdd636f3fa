"""Selection, crossover and mutation of genomes and programs."""
