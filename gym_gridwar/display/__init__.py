"""Windows, drawing helpers and videos. These need the `render` extra."""
