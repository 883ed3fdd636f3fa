"""`sparring`: a large family of compiled opponents, each made from its number."""
