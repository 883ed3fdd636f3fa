"""Pictures of a battle, as text and as frames."""
