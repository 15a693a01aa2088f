"""The sentences of an answer, shared by its text, its report and the page."""

import datetime

from ..rules.learned.library import library_record
from ..stats.exact import floor
from .evidence import total_bounds
from .model import SET_ASIDE, Screening
from .origins import ONE_LIST, READ
from .progress import weekly_progress
from .verdict import NOT_READ_IN_TURN, Verdict

LESSER = 'Rules of thumb, which promise less and do not decide'
ESTIMATE = 'Forecast: an estimate from past reviews, which proves nothing'
SAMPLE_THE_REST = 'To stop on a random sample of the unscreened records, draw one with `write_worklist`.'
RANKED = (
    'The verdict assumes that all unscreened records were in the running, and were offered by relevance or at random.'
)
LEARNING = (
    'TrackRecord assumes a tool that kept learning as you screened. On one fixed ranking it stops short more often.'
)
GIVE_RUN = f'If the records came {ONE_LIST}, and you know how many in a row were irrelevant at the end, give `dry_run`.'


def percent(share: float) -> str:
    """A setting as it was typed, such as 95% or 97.5%."""
    return f'{share * 100:.10g}%'


def rounded_down(share: float) -> str:
    """A share as a percentage that never overstates it."""
    return f'{floor(share * 1000) / 10:g}%'


def at_least(recall: float) -> str:
    """A lower bound on recall."""
    return '100%' if recall == 1 else f'at least {rounded_down(recall)}'


def at_most(number: int) -> str:
    """An upper bound on a count."""
    return f'at most {number:,}' if number else 'none'


def count(number: int, noun: str) -> str:
    """A number with its noun."""
    return f'{number:,} {noun}{"" if number == 1 else "s"}'


def were(number: int, noun: str = 'record') -> str:
    """A number with its noun and verb, as in "1 record was"."""
    return f'{count(number, noun)} {"was" if number == 1 else "were"}'


def day(date: datetime.date) -> str:
    """A date as in "2 March 2026"."""
    return f'{date.day} {date:%B %Y}'


def listed(parts: list[str]) -> str:
    """Parts joined as in "a, b and c"."""
    return ' and '.join(filter(None, (', '.join(parts[:-1]), *parts[-1:])))


def track_record(verdict: Verdict) -> str:
    """TrackRecord's record at this target, as words that can follow "It"."""
    record = library_record(verdict.target, verdict.confidence)
    assert record is not None
    reached = rounded_down(record.reached['TrackRecord'])
    return (
        f'reached {percent(record.target)} recall in {reached} of the replays of {record.reviews} public reviews, each '
        'left out of its fit'
    )


def headline(verdict: Verdict) -> tuple[str, str]:
    """The verdict, and its reason in a sentence."""
    if verdict.confirmations:
        guesses = 'a guess' if len(verdict.confirmations) == 1 else f'{len(verdict.confirmations)} guesses'
        return 'Confirm first.', f'The target appears to be met, but that rests on {guesses} about your file.'
    if verdict.can_stop and verdict.screened == verdict.total:
        return 'You can stop.', 'Every record has been screened.'
    if verdict.rule == 'TrackRecord' and not total_bounds(verdict.screening, verdict.target).met:
        if verdict.can_stop:
            return 'You can stop.', f'TrackRecord says so. It {track_record(verdict)}. That is a record, not a proof.'
        return (
            'Keep screening.',
            f'TrackRecord is not yet sure enough that recall has reached {percent(verdict.target)}.',
        )
    claim = f'recall is {at_least(verdict.target)}, with {percent(verdict.confidence)} confidence'
    if verdict.can_stop:
        return 'You can stop.', f'The evidence shows that {claim}.'
    return 'Keep screening.', f'The evidence does not yet show that {claim}.'


def relevant_parts(screening: Screening) -> list[str]:
    """The records that were not excluded, by kind."""
    parts = {
        'relevant': screening.relevant - screening.doubtful,
        'marked Maybe': screening.maybe,
        'in conflict': screening.conflicts,
        'in doubt' if screening.draw else 'likely duplicates': screening.doubtful
        - screening.maybe
        - screening.conflicts,
    }
    return [f'{number:,} {kind}' for kind, number in parts.items() if number or kind == 'relevant']


def agreement(screening: Screening) -> str:
    """How well the screeners agreed, or nothing if no record was screened twice."""
    team = screening.team
    if team is None or team.agreement is None:
        return ''
    kappa = (
        ''
        if team.kappa is None
        else f""" ({"Cohen's" if team.screeners == 2 else "Fleiss's"} kappa {team.kappa:.2f})"""
    )
    return f'{rounded_down(team.agreement)}{kappa}'


def open_guesses(verdict: Verdict) -> list[str]:
    """The guesses behind the figures of a review that must go on. A stop rests on none, and lists those it lacks."""
    facts = verdict.screening.facts._replace(bulk=READ)  # The note on decisions that were set aside covers these.
    return [] if verdict.met else [fact.statement for fact in facts if fact.origin == 'guessed' and fact.setting]


def figures(verdict: Verdict) -> list[tuple[str, str]]:
    """The counts and bounds, each with its name."""
    screening, left = verdict.screening, verdict.total - verdict.screened
    team = screening.team if screening.team and screening.team.screeners > 1 else None
    proviso = ', if the guesses are right' if open_guesses(verdict) or verdict.confirmations else ''
    uncounted = (
        f', of which {verdict.counted_run:,} count as evidence' if verdict.dry_run != verdict.counted_run else ''
    )
    more = 'all that are left' if verdict.more >= left else 'if none of them is relevant'
    rows = [
        ('Records', f'{verdict.total:,}'),
        ('Screened', f'{verdict.screened:,}, leaving {left:,}'),
        ('Screeners', team and f'{team.screeners}, with {team.twice:,} screened twice and {team.once:,} once'),
        ('Agreement', agreement(screening)),
        (
            'Relevant found',
            f'{verdict.relevant:,}' + (f': {listed(relevant_parts(screening))}' * bool(screening.doubtful)),
        ),
        ('Irrelevant in a row', verdict.dry_run is not None and f'{verdict.dry_run:,}{uncounted}'),
        ('Random sample screened', verdict.sampled is not None and f'{verdict.sampled:,}'),
        (
            'Recall that is proved' if verdict.rule == 'TrackRecord' else 'Recall you can claim',
            at_least(verdict.recall) + proviso,
        ),
        ('Relevant that may remain', at_most(verdict.missed)),
        ('More to screen', not verdict.met and f'{verdict.more:,}, {more}'),
    ]
    return [(name, value) for name, value in rows if value]


def forecast_rows(verdict: Verdict) -> list[tuple[str, str]]:
    """The forecast's figures, each with its name."""
    if verdict.forecast is None or verdict.outlook is None:
        return []
    recall, missed, recall_at_least, missed_at_most, wait = verdict.forecast
    level = percent(verdict.confidence)
    rows = [
        ('Likely recall', f'{rounded_down(recall)} ({level} bound: {rounded_down(recall_at_least)})'),
        ('Likely still missing', f'{missed:,} ({level} bound: {missed_at_most:,})'),
        ('Next relevant record', f'after very roughly {wait:,} more' if wait else 'probably none is left'),
    ]
    stops = {'AnytimeRecall': 'Proved stop', 'TrackRecord': "TrackRecord's stop"}
    for rule, more in ({} if verdict.met else records_to_stop(verdict)).items():
        rows.append((stops[rule], f'after about {more:,} more' if more else 'reached'))
    return rows


def records_to_stop(verdict: Verdict) -> dict[str, int]:
    """The further records until each rule fires, if all goes as forecast."""
    ahead = verdict.outlook.records_to_stop if verdict.outlook else {}
    return {rule: min(more, verdict.total - verdict.screened) for rule, more in ahead.items()}


def comparison_rows(verdict: Verdict) -> list[tuple[str, str, str, str]]:
    """Each rule of thumb, whether it is met, its detail, and how often it reached the target in the library."""
    return [
        (
            one.rule,
            'met' if one.met else 'not met',
            one.detail,
            '' if one.reached is None else f'{floor(100 * one.reached):.0f}%',
        )
        for one in verdict.comparisons
    ]


def comparison_key(verdict: Verdict) -> str:
    """What the last column of ``comparison_rows`` means."""
    key = "The CMH test's p-value makes no allowance for repeated checks."
    if record := library_record(verdict.target, verdict.confidence):
        reached = f'how often the rule reached {percent(record.target)} recall on {record.reviews} public reviews'
        return f'The last figure is {reached}. {key}'
    return key


def week_rows(verdict: Verdict) -> list[dict[str, str]]:
    """The weeks of a review, each as its cells by heading."""
    return [
        {
            'Week from': day(week.monday),
            'Screened': f'{week.screened:,}',
            'Relevant': f'{week.relevant:,}',
            'Recall you could claim': rounded_down(week.recall),
            'Most that could remain': f'{week.missed:,}',
            'Forecast of recall': rounded_down(week.forecast.recall) if week.forecast else '',
            'Forecast of the missing': f'{week.forecast.missed:,}' if week.forecast else '',
        }
        for week in weekly_progress(verdict)
    ]


def notes(verdict: Verdict) -> list[str]:
    """What was done with the input, what was guessed, and what the reviewer can do about it."""
    screening = verdict.screening
    sentences = [
        *screening.notes,
        *open_guesses(verdict),
        screening.duplicates and f'{were(screening.duplicates, "duplicate row")} not counted again.',
        screening.doubtful
        and 'Doubtful records end an irrelevant run but are not credited as found, so the verdict stands however they '
        'are resolved.',
    ]
    if verdict.screened < verdict.total or not verdict.met:
        sentences += _sample_notes(verdict) if screening.draw else [*_order_notes(verdict), _library_note(verdict)]
    return [sentence for sentence in sentences if isinstance(sentence, str) and sentence]


def _order_notes(verdict: Verdict) -> list[str]:
    screening = verdict.screening
    if verdict.basis == 'totals':
        advice = f'Without an order, the screening so far is no evidence. {GIVE_RUN} {SAMPLE_THE_REST}'
        return [screening.unordered, '' if verdict.met else advice]
    reasons = [f'{were(number)} {SET_ASIDE[reason]}' for reason, number in screening.set_aside.items()]
    sorted_stretch = screening.set_aside.keys() - set(NOT_READ_IN_TURN) and not verdict.met
    assumed = LEARNING if verdict.rule == 'TrackRecord' else RANKED
    return [
        assumed if verdict.met and not total_bounds(screening, verdict.target).met else '',
        screening.unordered,
        f'{listed(reasons)}. Such decisions count as screened, but are no evidence about the rest.' if reasons else '',
        f'Go on in an order by relevance, or a random one. {SAMPLE_THE_REST}' if sorted_stretch else '',
    ]


def _library_note(verdict: Verdict) -> str:
    """Why the library of public reviews cannot help, if it cannot."""
    outlook = verdict.outlook
    if verdict.rule == 'TrackRecord' and not verdict.met:
        reason = outlook.why_no_stop if outlook else 'it needs the order of the screening'
        return reason and f'TrackRecord cannot say stop here, because {reason}.'
    return f'There is no forecast, because {outlook.why_no_forecast}.' if outlook and not verdict.forecast else ''


def _sample_notes(verdict: Verdict) -> list[str]:
    sampled, last_draw = verdict.sampled or 0, verdict.last_draw or 1
    rows = verdict.screening.records['row']

    def draw(number: int) -> str:
        return f'draw {number:,}' + (f' (row {row:,} of the spreadsheet)' if (row := rows.iloc[number - 1]) else '')

    later = len(verdict.screening.decided) - sampled
    return [
        f'There is no decision for {draw(sampled + 1)}, so the sample leaves out {count(later, "later decision")}.'
        if later
        else '',
        '' if verdict.met else f'Screen the worklist in the order of its draws, down to {draw(last_draw)}.',
        'Keep to this one worklist: drawing a new one after seeing its decisions voids the certificate.',
    ]
