"""Run and qrels files in the TREC layout, which CLEF TAR shares."""

import csv
import os
import warnings
from pathlib import Path
from typing import Literal

import pandas as pd

from ..pools.columns import as_numbers, as_whole_numbers
from ..replay.parameters import OneOf

RUN = ('topic', 'action', 'docno', 'rank', 'score', 'tag')
QRELS = ('topic', 'iteration', 'docno', 'judgement')
NOT_SHOWN = 'NS'
CLEF_ACTIONS = (NOT_SHOWN, 'NF', 'AF', 'AFS', 'AFN', '1')
"""Values of the second field that only CLEF's format has. Since 2018, 1 marks the last document that was shown."""
SORT_KEYS = {'lines': [], 'rank': ['rank', 'minus_score'], 'score': ['minus_score', 'rank']}


def read_run(path: str | os.PathLike[str], actions: bool = False, *, order: str = 'auto') -> pd.DataFrame:
    """Read a TREC or CLEF run file, which may be compressed.

    Parameters
    ----------
    path : str or Path
        A file whose lines are ``topic action docno rank score tag``.
    actions : bool
        Whether to read the file as CLEF's scripts do: by lines, with the second field as ``action``, and with the
        documents marked ``NS`` (not shown), which are otherwise left out.
    order : {'auto', 'lines', 'rank', 'score'}
        What gives the ranking. By default a run with CLEF's actions follows its lines, and any other its ranks.
        Scores break ties of rank, and ranks break ties of score.

    Returns
    -------
    DataFrame
        ``qid``, ``docno``, ``rank`` from 0, and ``score``. A repeated document keeps its best place.
    """
    run, advice = _read_fields(path, RUN), _layout(path, RUN)
    run['rank'] = as_numbers(run['rank'], 'rank', advice)
    run['score'] = as_numbers(run['score'], 'score', advice).astype(float)
    if OneOf(('auto', *SORT_KEYS)).check('order', order) == 'auto':
        order = 'lines' if actions or run['action'].isin(CLEF_ACTIONS).any() else 'rank'
    run = _distinct(run.assign(minus_score=-run['score']), SORT_KEYS[order], path, 'first')
    run = run if actions else run[run['action'] != NOT_SHOWN]
    run = run.assign(rank=run.groupby('topic_number').cumcount())
    return run[['qid', 'docno', 'rank', 'score', *(['action'] if actions else [])]].reset_index(drop=True)


def read_qrels(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a TREC or CLEF qrels file, which may be compressed.

    Parameters
    ----------
    path : str or Path
        A file whose lines are ``topic iteration docno judgement``.

    Returns
    -------
    DataFrame
        ``qid``, ``docno`` and ``label``, with the judgements as written. A repeated pair keeps its last line.
    """
    qrels = _read_fields(path, QRELS)
    qrels['label'] = as_whole_numbers(qrels['judgement'], 'judgement', _layout(path, QRELS))
    return _distinct(qrels, [], path, 'last')[['qid', 'docno', 'label']].reset_index(drop=True)


def _read_fields(path: str | os.PathLike[str], names: tuple[str, ...]) -> pd.DataFrame:
    text = dict.fromkeys([0, 1, 2], str)
    try:
        lines = pd.read_csv(
            Path(path), sep=r'\s+', header=None, dtype=text, na_filter=False, quoting=csv.QUOTE_NONE, low_memory=False
        )
    except ValueError as error:
        raise ValueError(f'{_layout(path, names)} It could not be read: {str(error).strip()}') from None
    if lines.shape[1] != len(names):
        raise ValueError(f'{_layout(path, names)} Its first line has {lines.shape[1]}.')
    return lines.set_axis(['qid', *names[1:]], axis=1).assign(topic_number=lines[0].factorize()[0])


def _layout(path: str | os.PathLike[str], names: tuple[str, ...]) -> str:
    return f'{path} must be UTF-8 text, without a header, with {len(names)} fields between spaces: {" ".join(names)}.'


def _distinct(
    lines: pd.DataFrame, keys: list[str], path: str | os.PathLike[str], keep: Literal['first', 'last']
) -> pd.DataFrame:
    """Each topic's lines together, in the order of ``keys`` and then of the file, without repeated documents."""
    ordered = lines.sort_values(['topic_number', *keys], kind='stable')
    kept = ordered.drop_duplicates(['topic_number', 'docno'], keep=keep)
    if repeats := len(lines) - len(kept):
        warnings.warn(f'{path} repeats documents: kept the {keep} line of each and dropped {repeats:,}.', stacklevel=3)
    return kept
