"""Pictures of a mission, as text and as frames."""
