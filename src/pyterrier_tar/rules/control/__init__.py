"""Rules that read an independently screened sample."""
