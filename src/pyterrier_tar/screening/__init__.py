"""The answer to "can I stop?" for a review in progress."""
