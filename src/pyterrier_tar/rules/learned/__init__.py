"""Rules that are fitted on finished reviews."""
