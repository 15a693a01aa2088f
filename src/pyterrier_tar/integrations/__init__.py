"""Our rules inside the review loops of other tools."""
