"""Sweeps over rankers, rules, targets and seeds, and their storage."""
