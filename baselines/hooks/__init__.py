"""Users' functions inside the algorithms: how they are loaded, told apart, compiled and blamed."""
