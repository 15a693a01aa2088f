"""The checks that every stopping rule must pass, for ours and for anyone's."""

from .checks import check_rule
from .reviews import example_reviews

__all__ = ['check_rule', 'example_reviews']
