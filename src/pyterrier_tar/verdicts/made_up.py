"""Made-up records in the layouts of MS² and SciFact, and a toy reader, for trying the code offline."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.saving import INTERNAL, save
from ..stats.arrays import Floats, Ints
from .ms2 import EFFECTS
from .scifact import STANCES

OUTCOMES = ('pain', 'sleep', 'mobility')
VERBS = ('lowered', 'did not change', 'raised')
NEGATIONS = frozenset(('no', 'not', 'never', 'without'))


def made_up_ms2(folder: str | os.PathLike[str]) -> Path:
    """Write 60 made-up reviews as ``training_reviews.jsonl``, in the layout of MS².

    Parameters
    ----------
    folder : str or path
        Where to write. A file of the same name with other contents is never replaced.

    Returns
    -------
    Path
        The folder, to give to ``MS2Dataset`` as its ``path``.
    """
    rng = np.random.default_rng(0)
    return _write(Path(folder), {'training_reviews.jsonl': [_review(number, rng) for number in range(60)]})


def made_up_scifact(folder: str | os.PathLike[str]) -> Path:
    """Write 120 made-up claims as ``claims_train.jsonl``, with a ``corpus.jsonl``, in the layout of SciFact.

    Parameters
    ----------
    folder : str or path
        Where to write. A file of the same name with other contents is never replaced.

    Returns
    -------
    Path
        The folder, to give to ``SciFactDataset`` as its ``path``.
    """
    rng = np.random.default_rng(0)
    corpus: list[dict[str, Any]] = []
    claims = [claim for number in range(60) for claim in _claims(number, corpus, rng)]
    return _write(Path(folder), {'corpus.jsonl': corpus, 'claims_train.jsonl': claims})


def toy_reader(row: Mapping[str, Any]) -> str:
    """A stand-in for a real reader, for teaching: it compares the words and negations of a claim and an abstract.

    Parameters
    ----------
    row : mapping
        A ranked row, with the claim as ``query`` and the abstract as ``text``.

    Returns
    -------
    str
        ``'agrees'``, ``'disagrees'`` or ``'uninformative'``.
    """
    claim, text = (set(re.findall(r'\w+', row[part].lower())) for part in ('query', 'text'))
    topical = claim - NEGATIONS
    if len(topical & text) <= len(topical) / 2:
        return 'uninformative'
    return 'agrees' if claim.isdisjoint(NEGATIONS) == text.isdisjoint(NEGATIONS) else 'disagrees'


def _write(folder: Path, files: dict[str, list[dict[str, Any]]]) -> Path:
    texts = {folder / name: ''.join(f'{json.dumps(one)}\n' for one in records) for name, records in files.items()}
    for path, text in texts.items():
        if path.exists() and path.read_text('utf-8') != text:
            raise ValueError(f'{path} exists and may be the real data; give another folder.')
    for path, text in texts.items():
        save(path, text, INTERNAL)
    return folder


def _review(number: int, rng: np.random.Generator) -> dict[str, Any]:
    drug, truths = f'madeupine{number}', rng.integers(3, size=len(OUTCOMES))
    studies = []
    for study in range(rng.integers(3, 13)):
        effects = np.where(rng.random(len(truths)) < 0.6, truths, rng.integers(3, size=len(truths)))
        results = [f'{VERBS[effect]} <out> {name} </out>' for name, effect in zip(OUTCOMES, effects, strict=True)]
        reference = {
            'pmid': f'made-up-{number}-{study}',
            'title': f'Made-up trial of {drug} for {rng.choice(OUTCOMES)}',
            'abstract': f'In a made-up trial, <int> {drug} </int> {" and ".join(results)} .',
            'significances': _significances(drug, effects, rng.uniform(0.4, 1, len(truths))),
        }
        studies.append({'references': [reference]})
    significances = _significances(drug, truths, np.full(len(truths), 0.9))
    return {'docid': f'made-up-{number}', 'significances': significances, 'included_studies': studies}


def _significances(drug: str, effects: Ints, chances: Floats) -> list[dict[str, Any]]:
    return [
        {
            'intervention': drug,
            'outcome': outcome,
            'classification': dict.fromkeys(EFFECTS, (1 - chance) / 2) | {EFFECTS[effect]: chance},
        }
        for outcome, effect, chance in zip(OUTCOMES, effects, chances, strict=True)
    ]


def _claims(number: int, corpus: list[dict[str, Any]], rng: np.random.Generator) -> list[dict[str, Any]]:
    """A claim and its negation, which cite the same abstract. Five abstracts on their drug join ``corpus``."""
    drug, outcome, truth, cited = f'madeupine{number}', rng.choice(OUTCOMES), rng.integers(3), len(corpus)
    sentences = (f'{drug} lowers {outcome}.', f'{drug} never lowers {outcome}.', f'{drug} dissolves in water.')
    for finding in [truth, *np.where(rng.random(4) < 0.5, truth, rng.integers(3, size=4))]:
        abstract = ['A made-up study.', sentences[finding]]
        corpus.append({'doc_id': len(corpus), 'title': f'Made-up study of {drug}', 'abstract': abstract})
    evidence = [
        {} if truth == 2 else {str(cited): [{'label': STANCES[int(side != truth)], 'sentences': [1]}]}
        for side in (0, 1)
    ]
    return [
        {'id': 2 * number + side, 'claim': sentences[side], 'evidence': evidence[side], 'cited_doc_ids': [cited]}
        for side in (0, 1)
    ]
