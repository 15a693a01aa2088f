"""Pure array mathematics, with no frames and no rules."""
