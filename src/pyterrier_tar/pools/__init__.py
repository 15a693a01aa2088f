"""The one model of a topic's pool and its judgements: ids, size, labelling and completing."""
