"""The building blocks of compiled code that all the games share."""
