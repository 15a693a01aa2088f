"""The 15 drug-class reviews of Cohen, Hersh, Peterson and Yen (2006), with the text that ASReview gathered."""

import functools
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from ..pools.columns import as_labels, text_ids
from ..pools.judgements import Judgements
from .base import ReviewDataset
from .documents import document_frame
from .fetcher import fetch, obtainable
from .pins import Pin, pins_by_name

LABEL_COLUMNS = {'abstract': 'label_abstract_screening', 'content': 'label_included'}
WORD_BOUNDARY = re.compile(r'(?<=[A-Za-z])(?=[A-Z][a-z])')
MISSPELT_NAMES = {'Opiods': 'Opioids'}


class CohenDataset(ReviewDataset):
    """One file a review. A ``docno`` is a PubMed id. No query was released, so ``query`` is the review's name."""

    name = 'tar:cohen2006'
    home_page = 'https://doi.org/10.1197/jamia.M1929'

    def files(self, text: bool = True, runs: Iterable[str] | None = None) -> list[Pin]:
        return [_pin(qid) for qid in self.qids()]

    @functools.cached_property
    def _split_of_topic(self) -> Mapping[str, str]:
        return dict.fromkeys(pins_by_name('cohen2006'), '')

    def _topic(self, qid: str) -> dict[str, str]:
        return dict.fromkeys(('query', 'title'), WORD_BOUNDARY.sub(' ', MISSPELT_NAMES.get(qid, qid)))

    def _judgements(self, qid: str, level: str) -> Judgements:
        return _read_judgements(qid, level)

    def _has_text(self, qid: str) -> bool:
        return obtainable(_pin(qid))

    def _all_records(self, qid: str) -> pd.DataFrame:
        records = _read_records(qid).fillna({'title': '', 'abstract': ''})
        text = (records['title'] + ' ' + records['abstract']).str.strip()
        return document_frame(records[['docno', 'title']].assign(text=text), qid)


def _pin(qid: str) -> Pin:
    return pins_by_name('cohen2006')[qid]


def _read_records(qid: str) -> pd.DataFrame:
    """A review's rows. A record listed twice is one document, relevant if either row is."""
    rows = pd.read_csv(fetch(_pin(qid))).rename(columns={'pubmedID': 'docno'})
    merging = {'title': 'first', 'abstract': 'first'} | dict.fromkeys(LABEL_COLUMNS.values(), 'max')
    return rows.groupby('docno', sort=False, as_index=False, dropna=False).agg(merging)


@functools.cache
def _read_judgements(qid: str, level: str) -> Judgements:
    records = _read_records(qid)
    return Judgements(qid, text_ids(records['docno'], 'docno'), as_labels(records[LABEL_COLUMNS[level]]))
