"""Summaries, figures and documents made from result tables."""
