"""The stage behind ``pt.text.get_text(dataset)``."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..pools.columns import quote_some
from ..pools.judgements import id_index
from ..pools.rankings import topic_docnos
from ..replay.stage import Stage


class TextLoader(Stage):
    """Adds ``fields`` to each row, from the ``documents`` of its topic. ``None`` is every field."""

    documents: Callable[[str], pd.DataFrame]
    fields: list[str] | None

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        loaded = {name: np.full(len(inp), '', dtype=object) for name in self.fields or ('title', 'text')}
        for qid, rows, docnos in topic_docnos(inp, 'Loading text'):
            documents = self.documents(qid)
            places = id_index(documents['docno'].to_numpy()).get_indexer(id_index(docnos))
            if (places < 0).any():
                raise ValueError(f'The pool of topic {qid!r} does not hold {quote_some(docnos[places < 0])}.')
            for name in self.fields or documents.columns.drop('docno'):
                if name not in documents:
                    raise ValueError(f'The documents have no field {name!r}; they have {list(documents)}.')
                loaded.setdefault(name, np.full(len(inp), None))[rows] = documents[name].to_numpy()[places]
        return inp.assign(**loaded)

    def __repr__(self) -> str:
        return f'TextLoader({self.fields or "*"!r})'
