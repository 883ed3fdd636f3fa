"""The policy interface, the names that stand for policies, and how a policy plays in a batch."""
