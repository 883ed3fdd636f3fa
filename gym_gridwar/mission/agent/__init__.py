"""What the vehicle observes, and what it is paid."""
