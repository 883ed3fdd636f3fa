"""`actions="relative"` and `observation="waves"`. Exported robots have a Java port of each part."""
