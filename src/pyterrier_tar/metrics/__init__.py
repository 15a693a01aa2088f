"""Measures of stops, rankings and decisions."""
