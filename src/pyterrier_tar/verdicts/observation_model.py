"""How a reader's reports depend on the true verdict."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import require_columns, text_ids
from ..stats.arrays import Floats, Ints


@dataclasses.dataclass(eq=False)
class ObservationModel:
    """The chance of each report under each true verdict. Experimental.

    Reports are taken to be independent given the verdict, and alike at every rank.

    Parameters
    ----------
    verdicts : sequence of str
        The names of the possible verdicts.
    reports : sequence of str
        The names of the possible reports.
    likelihood : array
        One row a verdict, with the chance of each report.
    prior : array, optional
        The chance of each verdict before any report. The default is uniform.
    training_topics : frozenset of str
        The topics that the figures came from, on which no stage that uses them may be evaluated.
    """

    verdicts: Sequence[str]
    reports: Sequence[str]
    likelihood: Any
    prior: Any = None
    training_topics: frozenset[str] = dataclasses.field(default=frozenset(), repr=False)

    def __post_init__(self) -> None:
        self.verdicts, self.reports = _names(self.verdicts, 'verdicts'), _names(self.reports, 'reports')
        count = len(self.verdicts)
        self.likelihood = distributions(self.likelihood, (count, len(self.reports)), 'likelihood')
        self.prior = distributions(np.full(count, 1 / count) if self.prior is None else self.prior, (count,), 'prior')

    @classmethod
    def estimate(
        cls,
        reports: pd.DataFrame,
        training: pd.DataFrame,
        verdict_names: Sequence[str] | None = None,
        report_names: Sequence[str] | None = None,
    ) -> 'ObservationModel':
        """Count a model from the reports of training topics, with add-one smoothing.

        Parameters
        ----------
        reports : DataFrame
            ``qid``, ``docno`` and ``report``. The reports of other topics are not read.
        training : DataFrame
            The ``qid`` and true ``verdict`` of each training topic.
        verdict_names, report_names : sequence of str, optional
            All the possible verdicts and reports. The default is those that the training topics show.

        Returns
        -------
        ObservationModel
            The model, which remembers its training topics.
        """
        truth = true_verdicts(training)
        if 'split' in training and (training['split'] != 'training').any():
            raise ValueError("Estimate from the manifest's training rows only: manifest[manifest.split == 'training'].")
        used = {key: report for key, report in report_table(reports).items() if key[0] in truth}
        if not used:
            raise ValueError('No report belongs to a training topic; check that the qids of the two frames agree.')
        verdicts = _names(sorted(set(truth.values())) if verdict_names is None else verdict_names, 'verdicts')
        kinds = _names(sorted(set(used.values())) if report_names is None else report_names, 'reports')
        rows = places_among([truth[qid] for qid, _ in used], verdicts, 'verdict')
        counts = np.ones((len(verdicts), len(kinds)))
        np.add.at(counts, (rows, places_among(used.values(), kinds, 'report')), 1)
        prior = 1 + np.bincount(places_among(truth.values(), verdicts, 'verdict'), minlength=len(verdicts))
        return cls(verdicts, kinds, counts / counts.sum(axis=1)[:, None], prior / prior.sum(), frozenset(truth))

    def update(self, belief: Floats, report: str) -> Floats:
        """Apply Bayes' rule for one more report.

        Parameters
        ----------
        belief : array
            The chance of each verdict so far.
        report : str
            The new report.

        Returns
        -------
        array
            The chance of each verdict after it.
        """
        joint = belief * self.likelihood[:, places_among([report], self.reports, 'report')[0]]
        if not joint.any():
            raise ValueError(f'The report {report!r} has no chance under this belief; give it some in the likelihood.')
        return joint / joint.sum()

    def table(self) -> pd.DataFrame:
        """One row a verdict: its prior, then the chance of each report."""
        figures = np.column_stack((self.prior, self.likelihood))
        return pd.DataFrame(figures, pd.Index(self.verdicts, name='verdict'), ['prior', *self.reports])


def distributions(values: Any, shape: tuple[int, ...], name: str) -> Floats:
    """An array of ``shape`` whose last axis holds probabilities."""
    array = np.array(values, dtype=float)
    if array.shape != shape:
        raise ValueError(f'{name} must have the shape {shape}, with one row or entry a verdict, not {array.shape}.')
    if not ((array >= 0).all() and (abs(array.sum(axis=-1) - 1) < 1e-6).all()):
        raise ValueError(f'{name} must hold probabilities that sum to 1{" in each row" * (array.ndim > 1)}.')
    return array


def places_among(values: Iterable[Any], names: Sequence[str], kind: str) -> Ints:
    """The place of each value among ``names``."""
    places = {name: place for place, name in enumerate(names)}
    try:
        return np.array([places[value] for value in values], dtype=np.int64)
    except KeyError as error:
        raise ValueError(f'The model has no {kind} {error.args[0]!r}; it has {", ".join(map(repr, names))}.') from None


def report_table(reports: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Each report by qid and docno. A row with no report is left out, and so counts as missing."""
    require_columns(reports, dict.fromkeys(('qid', 'docno', 'report'), ''), 'A table of reports')
    given = reports[reports['report'].notna()]
    keys = zip(text_ids(given['qid'], 'qid').tolist(), text_ids(given['docno'], 'docno').tolist(), strict=True)
    return _once_each(keys, text_ids(given['report'], 'report').tolist(), 'report')


def true_verdicts(frame: pd.DataFrame) -> dict[str, str]:
    """Each topic's verdict, from the ``qid`` and ``verdict`` columns."""
    require_columns(frame, {'qid': '', 'verdict': 'It holds the true verdict of the topic.'}, 'A table of verdicts')
    return _once_each(text_ids(frame['qid'], 'qid').tolist(), text_ids(frame['verdict'], 'verdict').tolist(), 'verdict')


def _once_each(keys: Iterable[Any], values: list[str], kind: str) -> dict[Any, str]:
    found: dict[Any, str] = {}
    for key, value in zip(keys, values, strict=True):
        if found.setdefault(key, value) != value:
            raise ValueError(f'{key!r} has more than one {kind}, {found[key]!r} and {value!r}; keep one.')
    return found


def _names(given: Sequence[str], kind: str) -> tuple[str, ...]:
    names = tuple(text_ids(given, kind))
    if isinstance(given, str) or len(names) < 2 or len(set(names)) < len(names):
        raise ValueError(f'A model needs two or more {kind}, each named once, not {given!r}.')
    return names
