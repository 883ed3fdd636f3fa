"""The Battle ids, in which every seat is an agent."""
