"""The paid-report replay: read down a ranking, paying for each report, until the planner declares a verdict."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd

from ..pools.columns import require_columns, require_distinct, text_id, text_ids
from ..pools.rankings import RANKING, ranked_rows
from ..replay.parameters import Instance
from ..replay.stage import Stage
from ..stats.arrays import Floats, Ints
from .observation_model import places_among, report_table, true_verdicts
from .planner import Planner

Reader = Callable[[dict[str, Any]], Any]
DECISION_COLUMNS = ['declared', 'expected_loss', 'reading_cost']


class Reading(NamedTuple):
    """One topic's replay: the frame's ``rows`` that were paid for, and ``beliefs`` from the prior onwards."""

    qid: str
    n_ranked: int
    rows: Ints
    docnos: list[str]
    reports: list[str]
    beliefs: list[Floats]


class VerdictStop(Stage):
    """Keeps the abstracts that ``planner`` pays to read. Experimental: it says nothing about recall.

    Parameters
    ----------
    planner : Planner
        It decides whether to pay for the next report, such as ``ExactPlanner(model)``.
    reports : DataFrame or callable
        A frame of ``qid``, ``docno`` and ``report``, or a reader: a function from a ranked row, as a dict, to its
        report. Only rows that are paid for are looked up, and a missing report among them is an error. Each method
        replays afresh, so cache a costly reader.
    """

    planner: Annotated[Planner, Instance(Planner, 'one such as ExactPlanner(model)')]
    reports: pd.DataFrame | Reader

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The rows that were read, each with its ``report``."""
        readings = self._replay(inp)
        read = inp.take([row for reading in readings for row in reading.rows]).reset_index(drop=True)
        return read.assign(report=[report for reading in readings for report in reading.reports])

    def stop_report(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Where each topic's reading stopped, and what it declared.

        Parameters
        ----------
        inp : DataFrame
            The rankings, with ``qid``, ``docno`` and ``rank``.

        Returns
        -------
        DataFrame
            One row a topic. ``fired`` is false where the ranking was read to its end.
        """
        rows = []
        for reading in self._replay(inp):
            stop, size = len(reading.rows), reading.n_ranked
            rows.append((reading.qid, stop, stop < size, size, *self._decision_after(reading, stop)))
        return pd.DataFrame(rows, columns=['qid', 'stop', 'fired', 'n_ranked', *DECISION_COLUMNS])

    def calculation_trace(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The belief, best verdict, cost and action after each report.

        Parameters
        ----------
        inp : DataFrame
            The rankings, with ``qid``, ``docno`` and ``rank``.

        Returns
        -------
        DataFrame
            One row a report, after a row with ``index`` 0 that holds the prior.
        """
        rows = []
        for reading in self._replay(inp):
            steps = zip([None, *reading.docnos], [None, *reading.reports], reading.beliefs, strict=True)
            for index, (docno, report, belief) in enumerate(steps):
                action = 'read' if index < len(reading.rows) else 'declare'
                rows.append((reading.qid, index, docno, report, *belief, *self._decision_after(reading, index), action))
        beliefs = [f'P({verdict})' for verdict in self.planner.model.verdicts]
        return pd.DataFrame(rows, columns=['qid', 'index', 'docno', 'report', *beliefs, *DECISION_COLUMNS, 'action'])

    def evaluate(self, inp: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
        """Score the declared verdicts against the true ones.

        Parameters
        ----------
        inp : DataFrame
            The rankings, with ``qid``, ``docno`` and ``rank``.
        verdicts : DataFrame
            The ``qid`` and true ``verdict`` of each topic to score. Topics that the model was estimated from are
            refused.

        Returns
        -------
        DataFrame
            The report, with ``correct``, ``loss`` and ``total``, which is the loss plus the cost of reading.
        """
        truth, model = true_verdicts(verdicts), self.planner.model
        require_columns(inp, RANKING, type(self).__name__)
        qids = text_ids(inp['qid'], 'qid')
        if trained := sorted(model.training_topics.intersection(truth)):
            raise ValueError(f"The model was estimated from topic {trained[0]!r}; evaluate on other topics' verdicts.")
        if absent := sorted(set(truth).difference(qids)):
            raise ValueError(f'Topic {absent[0]!r} has a verdict but no ranking; rank it, or leave its verdict out.')
        report = self.stop_report(inp[pd.Index(qids).isin(truth)])
        true = [truth[qid] for qid in report['qid']]
        declared = places_among(report['declared'], model.verdicts, 'verdict')
        loss = self.planner.loss[declared, places_among(true, model.verdicts, 'verdict')]
        total = loss + report['reading_cost']
        return report.assign(verdict=true, correct=report['declared'] == true, loss=loss, total=total)

    def _replay(self, inp: pd.DataFrame) -> list[Reading]:
        require_columns(inp, RANKING, type(self).__name__)
        docnos, all_rows = text_ids(inp['docno'], 'docno'), np.arange(len(inp))
        reader, model = self._reader(inp), self.planner.model
        readings = []
        for qid, topic_rows in ranked_rows(inp):
            rows, beliefs = all_rows[topic_rows], [model.prior]
            reports: list[str] = []
            require_distinct(docnos[rows], qid)
            for row in rows:
                if not self.planner.reads(beliefs[-1], len(rows) - len(reports)):
                    break
                reports.append(_required(reader(qid, docnos[row], row), qid, docnos[row]))
                beliefs.append(model.update(beliefs[-1], reports[-1]))
            read = rows[: len(reports)]
            readings.append(Reading(qid, len(rows), read, docnos[read].tolist(), reports, beliefs))
        return readings

    def _reader(self, inp: pd.DataFrame) -> Callable[[str, str, int], Any]:
        reports = self.reports
        if callable(reports):
            return lambda qid, docno, row: reports(inp.iloc[row].to_dict())
        known = report_table(reports)
        return lambda qid, docno, row: known.get((qid, docno))

    def _decision_after(self, reading: Reading, index: int) -> tuple[str, float, float]:
        belief = reading.beliefs[index]
        return self.planner.verdict(belief), self.planner.declaring_risk(belief), self.planner.cost * index


def _required(report: Any, qid: str, docno: str) -> str:
    if pd.isna(report):
        raise ValueError(
            f'Document {docno!r} of topic {qid!r} was paid for but has no report. Have it read, or drop it from the '
            'ranking: a missing report is never taken as a negative or uninformative one.'
        )
    return text_id(report, 'report')
