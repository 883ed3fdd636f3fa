"""Our speed beside that of the installed peers."""
