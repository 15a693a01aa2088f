"""Experimental stopping on a verdict, for MS² and SciFact."""
