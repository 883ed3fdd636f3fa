"""Evolves tanks: Hong and Cho's genetic algorithm, MAP-Elites and genetic programming."""
