"""What a learning tank observes, how it acts, and what it is paid."""
