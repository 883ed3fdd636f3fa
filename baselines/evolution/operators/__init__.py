"""Selection, crossover and mutation: of genomes, of programs, and by a user's hooks."""
