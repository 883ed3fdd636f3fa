"""Who plays in which seat, and how Python policies play in theirs."""
