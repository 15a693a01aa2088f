"""Rules that estimate recall from labels, scores or sampling records."""
