"""The sentences of an answer, shared by its text and its page."""

import textwrap
from typing import TYPE_CHECKING

from ..rules.checkpoint.cmh import CMHHeuristic
from ..stats.exact import floor
from ..version import __version__

if TYPE_CHECKING:
    from .answer import Answer

WIDTH = 100
LESSER = 'Other criteria, which promise less and do not decide'
RANKING = (
    'at every step, the next record was at least as likely to be relevant as one picked at random from those unscreened'
)


def percent(share: float) -> str:
    """A setting as it was typed, such as 95% or 97.5%."""
    return f'{share * 100:.10g}%'


def count(number: int, noun: str) -> str:
    """A number with its noun."""
    return f'{number:,} {noun}{"" if number == 1 else "s"}'


def headline(answer: 'Answer') -> tuple[str, str]:
    """The verdict, and its reason in a sentence."""
    if answer.screened == answer.total:
        return 'You can stop.', 'Every record has been screened.'
    claim = f'recall is at least {percent(answer.target)}, with {percent(answer.confidence)} confidence'
    if answer.can_stop:
        return 'You can stop.', f'The evidence shows that {claim}.'
    return 'Keep screening.', f'The evidence does not yet show that {claim}.'


def figures(answer: 'Answer') -> list[tuple[str, str]]:
    """The counts and bounds, each with its name."""
    left = answer.total - answer.screened
    more = 'all that are left' if answer.more == left else 'if none of them is relevant'
    rows = [
        ('Records', f'{answer.total:,}'),
        ('Screened', f'{answer.screened:,}, leaving {left:,}'),
        ('Relevant found', f'{answer.relevant:,}'),
        ('Irrelevant in a row', answer.dry_run is not None and f'{answer.dry_run:,}'),
        ('Random sample screened', answer.sampled is not None and f'{answer.sampled:,}'),
        ('Recall you can claim', f'at least {_recall(answer)}'),
        ('Relevant that may remain', f'at most {answer.missed:,}'),
        ('More to screen', not answer.can_stop and f'{answer.more:,}, {more}'),
    ]
    return [(name, value) for name, value in rows if value]


def assumption(answer: 'Answer') -> str:
    """What the verdict takes for granted."""
    decisions = 'Screening decisions are taken as correct, and recall refers to the records that the search retrieved.'
    if answer.screened == answer.total:
        return decisions
    if answer.basis == 'sample':
        return f'The certificate assumes nothing about the order of the earlier screening. {decisions}'
    return f'The test assumes that, {RANKING}. {decisions}'


def notes(answer: 'Answer') -> list[str]:
    """What was done with the input, and with doubtful records."""
    doubtful = 'The verdict does not credit those doubtful records as found, so it stands however they are resolved.'
    return [*answer.screening.notes, *[doubtful] * bool(answer.screening.doubtful), *filter(None, answer.remarks)]


def methods(answer: 'Answer') -> str:
    """Counts, rule, settings, result, assumption, citation and version, in one paragraph."""
    opening = (
        f'We screened {answer.screened:,} of {count(answer.total, "record")} '
        f'({floor(1000 * answer.screened / answer.total) / 10:g}%) and judged {answer.relevant:,} relevant.'
    )
    if answer.screened == answer.total:
        return f'{opening} Every record was screened, so no stopping rule was needed (pyterrier_tar {__version__}).'
    bounds = (
        f'with {percent(answer.confidence)} confidence, recall is at least {_recall(answer)} and the '
        f'{count(answer.total - answer.screened, "unscreened record")} include at most {answer.missed:,} relevant.'
    )
    sentences = (
        opening,
        _sample_rule(answer) if answer.basis == 'sample' else _anytime_rule(answer),
        f'The recall target was {percent(answer.target)}, at {percent(answer.confidence)} confidence.',
        *_readings(answer),
        f'The criterion was met: {bounds}' if answer.can_stop else f'The criterion has NOT been met so far: {bounds}',
        assumption(answer),
    )
    return ' '.join(sentences)


def text(answer: 'Answer') -> str:
    """The whole answer as plain text."""

    def wrap(paragraph: str, first: str = '  ') -> str:
        indent = ' ' * len(first)
        return textwrap.fill(paragraph, WIDTH, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False)

    others = [f'  {one.rule:<30}{"met" if one.met else "not met":<9}{one.detail}' for one in answer.comparisons]
    sections = (
        [wrap(' '.join(headline(answer)), '')],
        [f'  {name:<26}{value}' for name, value in figures(answer)],
        [f'Read as: {answer.screening.source}', *(wrap(note, '  - ') for note in answer.notes)],
        others and [LESSER, *others],
        ['Methods paragraph', wrap(answer.methods)],
    )
    return '\n\n'.join('\n'.join(lines) for lines in sections if lines)


def _recall(answer: 'Answer') -> str:
    return f'{floor(answer.recall * 1000) / 10:g}%'  # a bound is rounded down


def _anytime_rule(answer: 'Answer') -> str:
    evidence = {
        'order': f'The last {count(answer.dry_run or 0, "record")} screened held no relevant one.',
        'counts': (
            'Only counts were available, so relevant records were placed as late as the counts allowed, which gave a '
            f'closing run of {count(answer.dry_run or 0, "irrelevant record")}.'
        ),
        'totals': 'The screening order was not available, so it contributed no evidence.',
    }
    return (
        f'Stopping was assessed with the AnytimeRecall rule of pyterrier_tar {__version__}, a sequential test built on '
        f'the hypergeometric criterion of {CMHHeuristic.facts.source}, {CMHHeuristic.facts.url}, and valid '
        f'however often it is checked. {evidence[answer.basis]}'
    )


def _sample_rule(answer: 'Answer') -> str:
    draw = answer.screening.draw
    assert draw is not None
    hits = int((answer.screening.records['vote'].iloc[: answer.sampled] > 0).sum())
    return (
        f'After {count(draw.screened, "record")} ({draw.relevant:,} relevant), the rest were put in a random order, '
        f'drawn once (seed {draw.seed}), and the first {answer.sampled:,} of them were screened '
        f'({hits:,} relevant). Stopping was assessed on this sample with the FiniteTarget certificate of pyterrier_tar '
        f'{__version__}, a sequential hypergeometric test that remains valid however often it is checked.'
    )


def _readings(answer: 'Answer') -> list[str]:
    priors, doubtful = int(answer.screening.records['prior'].sum()), answer.screening.doubtful
    sentences = (
        (priors, 'Prior or imported decisions ({:,}) counted as screened, but not towards an irrelevant run.'),
        (doubtful, 'Records marked Maybe or in conflict ({:,}) were read in the way least favourable to stopping.'),
    )
    return [sentence.format(number) for number, sentence in sentences if number]
