"""Readers of run files, screening exports and review ledgers."""
