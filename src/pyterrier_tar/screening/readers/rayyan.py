"""Rayyan's articles file, which holds the decisions, and its log, which holds their times."""

import re

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, MAYBE, RELEVANT, UNSCREENED, VOTES, as_times, as_votes, spelling
from ...formats.tables import Table
from ...stats.arrays import Floats
from .screening import Screening, assemble, in_bulk, looks_whole, table_details

LOG_COLUMNS = ('created_at', 'article_id', 'key', 'value')
COLUMNS = (*LOG_COLUMNS, 'notes')
READING = (
    "The order is that of each record's first vote, and each screener's latest vote counts. "
    'The log does not say how the list was sorted: the verdict needs an order by relevance, or a random one.'
)

_INCLUSION = re.compile(r'RAYYAN-INCLUSION:\s*\{([^}]*)', re.IGNORECASE)
_VOTE = re.compile(r'(?:=>|:)\s*"([^"]*)"')


def is_log(table: Table) -> bool:
    """Whether a table is Rayyan's customizations log."""
    return 'article_id' in table and 'key' in table and 'value' in table


def is_articles(table: Table) -> bool:
    """Whether a table has Rayyan's keys or decisions."""
    keys = (key.lower().startswith('rayyan-') for key in table.first('key'))
    return any(keys) or any(map(_INCLUSION.search, table.first('notes')))


def rayyan_votes(articles: Table) -> Floats:
    """The mean of the screeners' votes in each article's notes."""
    codes, found = pd.factorize(np.array([' '.join(_INCLUSION.findall(note)) for note in articles['notes']], object))
    words = [[spelling(word) for word in _VOTE.findall(votes)] for votes in found]
    unknown = {word for own in words for word in own} - set(VOTES)
    if unknown:
        raise ValueError(f'{articles.name} has the decision {min(unknown)!r}; Rayyan has Included, Excluded and Maybe.')
    return np.array([np.mean([VOTES[word] for word in own]) if own else UNSCREENED for own in words])[codes]


def read_rayyan(articles: Table | None, log: Table | None, day_first: bool | None) -> Screening:
    """Read the articles, the log or both."""
    docnos = _article_ids(articles.first('key')) if articles else []
    votes = rayyan_votes(articles) if articles else np.empty(0)
    details = table_details(articles) if articles else None
    if log is None:
        reason = 'Only customizations_log.csv has the times. Give the folder or zip that holds it and the articles.'
        return assemble('Rayyan export', docnos, votes, whole=looks_whole(votes), unordered=reason, details=details)
    logged = _logged(log, day_first)
    rows = pd.DataFrame({'docno': pd.Series(docnos, dtype=object), 'noted': votes})
    strays = logged.index.difference(rows['docno'])
    if articles and len(strays) == len(logged) > 0:
        raise ValueError(f'No article in {log.name} is in {articles.name}. Export both from the same review.')
    rows = pd.concat([rows, pd.DataFrame({'docno': strays, 'noted': np.nan})], ignore_index=True)
    rows = rows.join(logged, on='docno')
    notes = [READING]
    if articles and len(strays):
        notes.append(f'Records that the log has and the articles file lacks: {len(strays):,}.')
    withdrawn = rows['noted'].isna() & (rows['vote'] == IRRELEVANT) & ~rows['docno'].isin(strays)
    if withdrawn.any() and not np.isnan(votes).all():
        rows.loc[withdrawn, ['vote', 'time']] = np.nan
        notes.append(f'Exclusions that only the log has, counted as unscreened: {withdrawn.sum():,}.')
    times, votes = rows['time'].to_numpy(float), rows[['noted', 'vote']].mean(axis=1).to_numpy()
    return assemble(
        'Rayyan export' if articles else 'Rayyan log',
        rows['docno'],
        votes,
        whole=looks_whole(votes) and not len(strays),
        steps=times,
        imported=in_bulk(times),
        notes=tuple(notes),
        details=details,
    )


def _article_ids(keys: pd.Series) -> list[str]:
    ids = (key.lower().removeprefix('rayyan-') for key in keys)
    return [(id_ if id_.isdigit() else spelling(id_)) or f'row {row}' for row, id_ in zip(keys.index, ids, strict=True)]


def _logged(log: Table, day_first: bool | None) -> pd.DataFrame:
    """For each article, the time of its first vote and the mean of the screeners' latest votes."""
    keys = log['key']
    cast = keys.isin([key for key in keys.unique() if spelling(key) == 'included'])
    meanings = {'1': RELEVANT, '0': MAYBE, '-1': IRRELEVANT}
    votes = pd.DataFrame(
        {
            'docno': pd.Series(_article_ids(log['article_id'][cast]), dtype=object),
            'screener': log.first('user_id', 'user_email')[cast].to_numpy(),
            'vote': as_votes(log['value'][cast], meanings, 'Rayyan writes 1, 0 or -1.'),
            'time': as_times(log['created_at'][cast], day_first),
        }
    ).sort_values('time')
    votes = votes.assign(latest=votes.groupby(['docno', 'screener'], sort=False)['time'].transform('max'))
    standing = votes['vote'].where(~(votes['time'] < votes['latest']))
    return votes.assign(vote=standing).groupby('docno', sort=False).agg({'vote': 'mean', 'time': 'min'})
