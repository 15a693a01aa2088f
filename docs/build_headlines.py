"""Writes the measured figures of the README and the manual from their CSV files: ``python docs/build_headlines.py``.

``scripts/track_record`` writes the first of those files, and ``benchmarks/simulation.py`` the second. Each
figure goes between a pair of comments in its page, and the prose around it is left as it is.
"""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parent
PAGES = [DOCS.parent / 'README.md', DOCS / 'track-record.md', DOCS / 'speed.md']
RULES = {
    '50 in a row': ('50 irrelevant in a row', 'None'),
    'TrackRecord': ('`TrackRecord`', 'Its record on these reviews, each left out of its fit'),
    'CMH': ('`CMHHeuristic`', 'A test that does not allow for repeated looks'),
    'FiniteTarget': ('`FiniteTarget`', 'Proved, for any fixed, complete ranking'),
    'AnytimeRecall': ('`AnytimeRecall`', 'Proved, if the ranker is at no step worse than chance'),
    'Oracle': ('`Oracle`', 'The least possible, with hindsight'),
}


def markdown(*rows):
    heading, *body = rows
    return '\n'.join(f'| {" | ".join(row)} |' for row in [heading, ['---'] * len(heading), *body])


def costs():
    """What each rule reached and read over the library of public reviews, at a target of 95%."""
    stops = pd.read_csv(DOCS / 'track-record' / 'stops.csv')
    stops = stops.query('trial == "review left out" and by == "all" and target == 0.95').set_index('rule')
    rows = [
        (*words, f'{stops.loc[rule, "reached"]:.1%}', f'{stops.loc[rule, "read"]:.1%}') for rule, words in RULES.items()
    ]
    return markdown(('Rule', 'Promise', 'Reached 95% recall', 'Share screened'), *rows)


def timings(model):
    times = pd.read_csv(DOCS / 'simulation-speed.csv').query('model == @model')
    return times.assign(ratio=times['their_seconds'] / times['our_seconds'])


def simulations():
    """Each review's time under ASReview and under our simulator."""
    rows = [
        (
            *(row.review, f'{row.records:,}', f'{row.their_seconds:.1f}', f'{row.our_seconds:.2f}'),
            *(f'{row.ratio:.0f}x', f'{row.their_depth:.1f}, {row.our_depth:.1f}'),
        )
        for row in timings('svm').itertuples()
    ]
    table = markdown(('Review', 'Records', 'ASReview', 'Ours', 'Ratio', 'Mean relevant depth: ASReview, ours'), *rows)
    bayes = timings('nb')['ratio']
    return f'{table}\n\nWith Naive Bayes, the first {len(bayes)} are {bayes.min():.0f}x to {bayes.max():.0f}x.'


def speed():
    """The same in a sentence."""
    times = timings('svm')
    return (
        f"Simulating ASReview's default model, refitted after every record, is **{times['ratio'].min():.0f} to "
        f'{times["ratio"].max():.0f} times as fast** as ASReview 3.0.8, on {len(times)} reviews of '
        f'{times["records"].min():,} to {times["records"].max():,} records ([method](docs/speed.md)).'
    )


def filled(page):
    """A page's text, with its figures current."""
    blocks = {block.__name__: block for block in (costs, simulations, speed)}
    return re.sub(
        r'(?s)<!-- (\w+) -->.*?<!-- end of \1 -->',
        lambda found: f'<!-- {found[1]} -->\n\n{blocks[found[1]]()}\n\n<!-- end of {found[1]} -->',
        page.read_text(encoding='utf-8'),
    )


if __name__ == '__main__':
    for page in PAGES:
        page.write_text(filled(page), encoding='utf-8')
