"""`GridWar/Battle-v0`, in which every seat is an agent."""
