"""What the library of public reviews says about this one: a forecast, and TrackRecord's stop. Neither is proved."""

import bisect

import numpy as np

from ..rules.learned.library import model_for
from ..rules.learned.outlook import Forecast, Outlook
from .evidence import Bounds, Counted, order_bounds, within_totals
from .model import Screening


def outlook(review: Counted, target: float, confidence: float, name: str, further: int = 0) -> Outlook:
    """The outlook after so many ``further`` irrelevant records. A review in the library is known by its ``name``."""
    hits = review.labels.nonzero()[0] + 1
    priors = review.credited + review.doubtful - len(hits)
    depth = len(review.labels) + further
    return Outlook(hits, depth, review.pool, target, confidence, priors, review.doubtful, model_for(name))


def forecast(review: Counted, view: Outlook) -> Forecast | None:
    """The forecast, with no more missing than there are unscreened records. The pool may hold bulk exclusions too."""
    if view.forecast is None:
        return None
    missed, at_most = min(view.forecast.missed, review.left), min(view.forecast.missed_at_most, review.left)
    recall, at_least = (review.credited / max(review.credited + number, 1) for number in (missed, at_most))
    wait = view.forecast.to_next_relevant
    return Forecast(recall, missed, at_least, at_most, wait and min(wait, review.left))


def track_record_bounds(review: Counted, target: float, confidence: float, screening: Screening) -> Bounds:
    """TrackRecord's verdict as of the last decision, beside the bounds that are proved.

    Known studies at the top of a list make any order look like a good ranking. So where the file does not mark its
    priors, the rule must also fire with the opening run of relevant records taken as priors.
    """
    seeds = int(np.logical_and.accumulate(review.labels).sum()) if screening.facts.priors.origin == 'guessed' else 0
    readings = [review._replace(labels=review.labels[start:], pool=review.pool - start) for start in {0, seeds}]

    def fires(further: int) -> bool:
        return review.has_order and all(
            len(one.labels) + further and outlook(one, target, confidence, screening.name, further).can_stop
            for one in readings
        )

    met = fires(0)
    more = 0 if met else bisect.bisect_left(range(review.left), True, key=fires)
    return within_totals(
        met, order_bounds(review, target, confidence).missed, more, review.credited, review.left, target
    )
