"""Rules that run a statistical test at checkpoints."""
