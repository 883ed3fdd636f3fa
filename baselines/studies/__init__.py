"""The experiments. Each module holds one experiment's run, its tables and its plots."""
