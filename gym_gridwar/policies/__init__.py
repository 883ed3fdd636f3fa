"""What a policy is, what names one, and how it sits in the seats of any env."""
