from .significance import paired_comparisons as paired_comparisons
