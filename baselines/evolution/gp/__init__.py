"""Genetic programming: tanks that are expression trees, from their sensors to their controls."""
