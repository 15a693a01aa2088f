"""Everything that is drawn, from plain arrays and frames. Nothing here touches pyplot."""
