"""The local page for reviewers: a thin layer over ``check`` and ``plan``."""
