"""The stopping rules, in folders by what they read."""
