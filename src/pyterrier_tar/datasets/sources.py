from .collection import open_dataset as open_dataset
