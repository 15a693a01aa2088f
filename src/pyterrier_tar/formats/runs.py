"""Run and qrels files in the TREC layout, which CLEF TAR shares."""

import csv
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ..pools.columns import as_numbers, as_whole_numbers, group_rows
from ..stats.arrays import Array, Ints

RUN = ('topic', 'action', 'docno', 'rank', 'score', 'tag')
QRELS = ('topic', 'iteration', 'docno', 'judgement')
NOT_SHOWN = 'NS'


def read_run(path: str | os.PathLike[str], actions: bool = False) -> pd.DataFrame:
    """A run file as ``qid, docno, rank, score``. The order of its lines is the ranking, counted from 0.

    A repeated document keeps its first line, and documents marked ``NS`` (not shown) are left out.
    ``actions=True`` keeps those, and adds the second field of each line as ``action``.
    """
    fields = _read_fields(path, RUN)
    advice = _layout(path, RUN)
    stated_ranks = as_numbers(fields['rank'], 'rank', advice)
    scores = as_numbers(fields['score'], 'score', advice).astype(float)
    topics = _distinct_rows(fields, path, 'first')
    if not actions:
        topics = [rows[fields['action'][rows] != NOT_SHOWN] for rows in topics]
    if any((np.diff(stated_ranks[rows]) < 0).any() for rows in topics):
        warnings.warn(
            f'The lines of {path} are not in the order of their rank field. The order of the lines is taken as the '
            'ranking, as CLEF does; if the rank field is right, sort the file by it.',
            stacklevel=2,
        )
    kept = np.concatenate(topics)
    ranks = np.concatenate([np.arange(len(rows)) for rows in topics])
    columns = {'qid': fields['topic'][kept], 'docno': fields['docno'][kept], 'rank': ranks, 'score': scores[kept]}
    return pd.DataFrame(columns | ({'action': fields['action'][kept]} if actions else {}))


def read_qrels(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A qrels file as ``qid, docno, label``, with the judgements as written. A repeated pair keeps its last line."""
    fields = _read_fields(path, QRELS)
    labels = as_whole_numbers(fields['judgement'], 'judgement', _layout(path, QRELS))
    kept = np.concatenate(_distinct_rows(fields, path, 'last'))
    return pd.DataFrame({'qid': fields['topic'][kept], 'docno': fields['docno'][kept], 'label': labels[kept]})


def _read_fields(path: str | os.PathLike[str], names: tuple[str, ...]) -> dict[str, Array]:
    text = dict.fromkeys([0, 1, 2], object)
    try:
        lines = pd.read_csv(
            Path(path), sep=r'\s+', header=None, dtype=text, na_filter=False, quoting=csv.QUOTE_NONE, low_memory=False
        )
    except ValueError as error:
        raise ValueError(f'{_layout(path, names)} It could not be read: {str(error).strip()}') from None
    if lines.shape[1] != len(names):
        raise ValueError(f'{_layout(path, names)} Its first line has {lines.shape[1]}.')
    return {name: lines[place].to_numpy() for place, name in enumerate(names)}


def _layout(path: str | os.PathLike[str], names: tuple[str, ...]) -> str:
    return f'{path} must be UTF-8 text, without a header, with {len(names)} fields between spaces: {" ".join(names)}.'


def _distinct_rows(fields: dict[str, Array], path: str | os.PathLike[str], keep: str) -> list[Ints]:
    """Each topic's lines in file order, without repeated documents."""
    lines = np.arange(len(fields['docno']))
    topics = []
    for rows in group_rows(fields['topic']).values():
        docnos = fields['docno'][rows]
        distinct = len(set(docnos.tolist())) == len(docnos)
        topics.append(lines[rows] if distinct else lines[rows][~pd.Index(docnos, dtype=object).duplicated(keep)])
    if repeats := len(lines) - sum(map(len, topics)):
        warnings.warn(f'{path} repeats documents: kept the {keep} line of each and dropped {repeats:,}.', stacklevel=3)
    return topics
