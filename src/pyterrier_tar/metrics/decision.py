"""Judging a stop by the decision that it leaves, against the decision that all the evidence gives."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import as_numbers, as_whole_numbers, require_columns, text_ids
from ..replay.parameters import PROBABILITY, Number
from ..stats.arrays import Array, Floats
from ..stats.exact import NOISE
from ..stats.intervals import wilson
from .rates import key_names
from .screened import controls_beyond_stop

STOPS = dict.fromkeys(('qid', 'stop', 'fired'), "Pass a rule's stop_report, or an experiment's per_topic table.")
DECISIONS = {'qid': '', 'index': 'It counts the documents reviewed.', 'estimate': ''}
DECIDED = dict.fromkeys(('qid', 'cost', 'decision', 'full_decision'), 'Pass the result of tar.decision_metrics.')
RATES = ('agreement', 'type_i_error', 'type_ii_error', 'stopped_appropriately')
CONTEST = ('dataset', 'ranker', 'target')
"""Rules are compared only within the same values of these columns."""


def decision_metrics(stops: pd.DataFrame, decisions: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
    """Compare the decision at each stop with the one that all the evidence gives.

    The decision is to act when the latest estimate is at least the threshold, and not to act before there is one.

    Parameters
    ----------
    stops : DataFrame
        A rule's ``stop_report``, or an experiment's ``per_topic`` table.
    decisions : DataFrame
        For each ``qid``, the ``estimate`` after ``index`` documents, and optionally ``lower``, ``upper`` and
        ``threshold``. Its ``dataset`` and ``ranker``, if any, are matched too.
    threshold : float, optional
        The estimate at which one acts. The default is the column of that name.

    Returns
    -------
    DataFrame
        ``stops`` with ``decision``, ``full_decision``, ``agreement``, the two kinds of error and more.

    Examples
    --------
    >>> decisions = pd.DataFrame({'qid': 'q', 'index': [10, 100], 'estimate': [0.7, 0.3]})
    >>> stops = pd.DataFrame({'qid': 'q', 'rule': ['early', 'late'], 'stop': [20, 100], 'fired': True})
    >>> tar.decision_metrics(stops, decisions, threshold=0.5)['agreement'].tolist()
    [False, True]
    """
    require_columns(stops, STOPS, 'stops')
    require_columns(decisions, DECISIONS, 'decisions')
    stop = as_whole_numbers(stops['stop'], 'stop', 'Leave out the tasks that failed.')
    latest, full = _locate(stops, decisions, stop)
    limits, estimates = _thresholds(decisions, threshold), as_numbers(decisions['estimate'], 'estimate')
    acts = estimates >= limits
    decision, final = acts[latest] & (latest >= 0), acts[full]
    lower, upper = decisions.reindex(columns=['lower', 'upper']).astype(float).to_numpy()[full].T
    clear = (lower > limits[full]) | (upper < limits[full])
    should_stop = pd.array(np.where(clear | ~np.isnan(lower + upper), clear, np.nan), dtype='boolean')
    return stops.assign(
        cost=_costs(stops, stop),
        estimate=np.where(latest >= 0, estimates[latest], np.nan),
        full_estimate=estimates[full],
        no_estimate=latest < 0,
        decision=decision,
        full_decision=final,
        agreement=decision == final,
        type_i_error=decision & ~final,
        type_ii_error=~decision & final,
        should_stop=should_stop,
        stopped_appropriately=should_stop == (as_numbers(stops['fired'], 'fired') > 0),
    )


def decision_utility(
    metrics: pd.DataFrame, costs: float | Iterable[float] = 0.0, q_star: float | None = None, payoff: Any = None
) -> pd.DataFrame:
    """Price each decision, less the cost of the screening behind it.

    Parameters
    ----------
    metrics : DataFrame
        The result of ``decision_metrics``.
    costs : float or list of float
        The cost of screening one document.
    q_star : float, optional
        The probability at which acting breaks even. Acting rightly then pays 1, acting wrongly
        ``-q_star / (1 - q_star)``, and not acting 0.
    payoff : 2 by 2 matrix, optional
        The four values as ``payoff[decision][full_decision]``, in place of ``q_star``.

    Returns
    -------
    DataFrame
        Each row once for each of ``costs``, with ``screening_cost``, ``payoff`` and ``net_utility``.
    """
    require_columns(metrics, DECIDED, 'metrics')
    chosen = (as_whole_numbers(metrics[name], name).clip(0, 1) for name in ('decision', 'full_decision'))
    paid = _payoffs(q_star, payoff)[tuple(chosen)]
    prices = dict.fromkeys(Number(0).check('costs', price) for price in np.array(costs, dtype=object).ravel())
    if not prices:
        raise ValueError('costs is empty; give at least one cost of screening a document, such as [0.001].')
    parts = [
        metrics.assign(screening_cost=price, payoff=paid, net_utility=paid - price * metrics['cost'])
        for price in prices
    ]
    return pd.concat(parts, ignore_index=True)


def decision_summary(
    metrics: pd.DataFrame,
    costs: float | Iterable[float] | None = None,
    q_star: float | None = None,
    payoff: Any = None,
    by: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Summarise each rule's decisions over topics, with 95% Wilson intervals.

    Parameters
    ----------
    metrics : DataFrame
        The result of ``decision_metrics`` or ``decision_utility``. A ``rule`` column names the rules.
    costs : float or list of float, optional
        The cost of screening one document.
    q_star : float, optional
        The probability at which acting breaks even. Acting rightly then pays 1, acting wrongly
        ``-q_star / (1 - q_star)``, and not acting 0.
    payoff : 2 by 2 matrix, optional
        The four values as ``payoff[decision][full_decision]``, in place of ``q_star``.
    by : str or list of str, optional
        The columns within which rules are compared. The default is ``dataset``, ``ranker`` and ``target``.

    Returns
    -------
    DataFrame
        One row a rule. With a payoff it has the mean utility, and the regret on the topics that all rules share.
    """
    if any(given is not None for given in (costs, q_star, payoff)):
        metrics = decision_utility(metrics, 0.0 if costs is None else costs, q_star, payoff)
    priced = ['payoff', 'net_utility'] if 'net_utility' in getattr(metrics, 'columns', ()) else []
    topics, setting = _topic_means(metrics, by, [*RATES, 'cost', *priced], ['screening_cost'] if priced else [])
    rules = _grouped(topics, [*setting, 'rule'])
    summary = rules.size().to_frame('topics')
    for name in RATES:
        summary[name] = rules[name].mean()
        summary[f'{name}_low'], summary[f'{name}_high'] = wilson(rules[name].sum(), rules[name].count())
    for name in ('cost', *priced):
        summary[f'mean_{name}'] = rules[name].mean()
    summary = summary.reset_index()
    if not priced:
        return summary
    shared = _grouped(_shared(topics, setting), [*setting, 'rule'])['net_utility'].mean().reset_index()
    shared['regret'] = _grouped(shared, setting)['net_utility'].transform('max') - shared.pop('net_utility')
    return summary.merge(shared, how='left')


def icer(metrics: pd.DataFrame, baseline: str, by: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Give each rule's extra documents screened for each point of agreement gained over a baseline rule.

    Parameters
    ----------
    metrics : DataFrame
        The result of ``decision_metrics``, with a ``rule`` column.
    baseline : str
        The rule with which the others are compared.
    by : str or list of str, optional
        The columns within which rules are compared. The default is ``dataset``, ``ranker`` and ``target``.

    Returns
    -------
    DataFrame
        One row for each other rule. A ratio is the same from either side, so ``dominance`` says which of the two
        rules is no dearer and no worse.
    """
    topics, setting = _topic_means(metrics, by, ['cost', 'agreement'])
    if baseline not in set(topics['rule']):
        raise ValueError(f'baseline must be one of the rules, {topics["rule"].unique().tolist()}, not {baseline!r}.')
    is_baseline = topics['rule'] == baseline
    pairs = topics[~is_baseline].merge(
        topics[is_baseline].drop(columns='rule'), on=[*setting, *_topic_keys(topics, setting)]
    )
    pairs['extra_documents'] = pairs['cost_x'] - pairs['cost_y']
    pairs['extra_agreement'] = 100 * (pairs['agreement_x'] - pairs['agreement_y'])
    rules = _grouped(pairs.assign(baseline=baseline), [*setting, 'rule', 'baseline'])
    result = rules.size().to_frame('topics').join(rules[['extra_documents', 'extra_agreement']].mean())
    dearer, better = (np.sign(result[name]) * (result[name].abs() > NOISE) for name in result.columns[1:])
    result['icer'] = result['extra_documents'] / result['extra_agreement'].where(better != 0)
    cases = [better > dearer, better < dearer, better == 0]
    result['dominance'] = np.select(cases, ['dominates', 'dominated', 'equal'], 'trade-off')
    return result.reset_index()


def _locate(stops: pd.DataFrame, decisions: pd.DataFrame, stop: Array) -> tuple[Array, Array]:
    """For each stop, the row of ``decisions`` in force (-1 for none) and its topic's last row."""
    keys = [key for key in ('dataset', 'ranker', 'qid') if key in stops.columns and key in decisions.columns]
    estimates = _keyed(decisions, keys, as_whole_numbers(decisions['index'], 'index'))
    if len(repeated := estimates['qid'][estimates.duplicated([*keys, 'depth'])]):
        raise ValueError(f'decisions has two rows with the same index for topic {repeated.iloc[0]!r}; keep one.')
    asked = _keyed(stops, keys, stop)
    last_rows = asked.merge(estimates.drop_duplicates(keys, keep='last'), how='left', on=keys, suffixes=('_stop', ''))
    if len(absent := last_rows[keys][last_rows['row'].isna()]):
        raise ValueError(f'decisions has no rows for {absent.iloc[0].to_dict()}; add them, or drop it.')
    in_force = pd.merge_asof(asked, estimates, on='depth', by=keys, suffixes=('_stop', ''))
    latest, full = (rows.sort_values('row_stop')['row'].fillna(-1).to_numpy(int) for rows in (in_force, last_rows))
    return latest, full


def _keyed(frame: pd.DataFrame, keys: list[str], depths: Array) -> pd.DataFrame:
    """The frame's keys as text and its row numbers, in order of depth."""
    names = pd.DataFrame({key: text_ids(frame[key], key) for key in keys}, dtype=object)
    return names.assign(depth=depths, row=np.arange(len(frame))).sort_values('depth')


def _thresholds(decisions: pd.DataFrame, threshold: float | None) -> Floats:
    if threshold is not None:
        return np.full(len(decisions), Number().check('threshold', threshold))
    require_columns(decisions, {'threshold': 'Or pass threshold, the estimate at which one acts.'}, 'decisions')
    return as_numbers(decisions['threshold'], 'threshold')


def _costs(stops: pd.DataFrame, stop: Array) -> Array:
    if 'cost' in stops.columns:
        return as_whole_numbers(stops['cost'], 'cost')
    return stop + controls_beyond_stop(stops, 'stops') if 'control_cost' in stops.columns else stop


def _payoffs(q_star: float | None, payoff: Any) -> Floats:
    if (q_star is None) == (payoff is None):
        raise ValueError('Give one of q_star, the probability at which acting breaks even, and a payoff matrix.')
    if payoff is None:
        risk = PROBABILITY.check('q_star', q_star)
        return np.array([[0, 0], [-risk / (1 - risk), 1]])
    matrix = np.array(payoff, dtype=object)
    if matrix.shape != (2, 2):
        raise ValueError(f'payoff must be a 2 by 2 matrix, payoff[decision][full_decision], not {payoff!r}.')
    return np.array([Number().check('payoff', value) for value in matrix.ravel()]).reshape(2, 2)


def _topic_means(
    metrics: pd.DataFrame, by: Any, names: list[str], more_keys: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """One row a setting, rule and topic, so that a topic's repeated draws weigh as one; and the setting's columns."""
    require_columns(metrics, dict.fromkeys(('qid', *names, *key_names(by)), DECIDED['qid']), 'metrics')
    given = [name for name in CONTEST if name in metrics.columns] if by is None else key_names(by)
    setting = list(dict.fromkeys(name for name in (*given, *more_keys) if name != 'rule'))
    frame = metrics.astype(dict.fromkeys(names, float)).assign(rule=metrics.get('rule', 'rule'))
    return _grouped(frame, [*setting, 'rule', *_topic_keys(frame, setting)])[names].mean().reset_index(), setting


def _topic_keys(frame: pd.DataFrame, setting: list[str]) -> list[str]:
    """The columns that tell one topic from another within a setting."""
    return [name for name in ('dataset', 'qid') if name in frame.columns and name not in setting]


def _shared(topics: pd.DataFrame, setting: list[str]) -> pd.DataFrame:
    """The rows of the topics that every rule of a setting has."""
    rules = _grouped(topics, setting)['rule'].transform('nunique')
    return topics[_grouped(topics, [*setting, *_topic_keys(topics, setting)])['rule'].transform('size') == rules]


def _grouped(frame: pd.DataFrame, keys: list[str]) -> Any:
    return frame.groupby(keys, sort=False, dropna=False, observed=True)
