"""Windows, drawing aids and videos. These need the `render` extra."""
