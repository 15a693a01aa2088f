"""What all of the package's transformers share."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyterrier as pt


class Stage(pt.Transformer):
    """A transformer that accepts an empty list of records, draws itself offline, and stays a key while it is tuned."""

    def transform_iter(self, inp: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """``transform`` for records."""
        records = list(inp)
        return self.transform(pd.DataFrame(records)).to_dict('records') if records else []

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        """The notebook diagram, drawn without PyTerrier's online help index."""
        name = type(self).__name__
        return {'label': name if len(name) <= 20 else f'{name[:19]}…', 'settings': self._shown(), 'help_url': None}

    def _shown(self) -> dict[str, Any]:
        """The settings that the diagram lists."""
        raise NotImplementedError

    def __hash__(self) -> int:
        return id(self)  # PyTerrier hashes the repr, which changes when a parameter is tuned
