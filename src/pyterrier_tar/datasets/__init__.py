"""The ``tar:`` datasets and their downloads."""
