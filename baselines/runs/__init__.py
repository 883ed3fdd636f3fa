"""Long runs: jobs on any executor, with a progress bar and a journal."""
