"""A certificate of recall from a uniform sample, sized by every relevant document found."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...pools.columns import require_columns
from ...pools.rankings import RANKING
from ...replay import ARRAY_BLOCK, Facts, Floats, Ints, Judgement, Pool, Sample, Seen, StoppingRule, Topic
from ...replay.parameters import Natural, Probability, Size, Target
from ...replay.topic import read_topics
from ...stats.certificate import certified_prefixes
from ...stats.exact import fewest_missed
from .controls import NO_CONTROLS, random_order, read_controls, sample_at, sample_of


class FiniteTarget(StoppingRule):
    """Certifies the recall of a prefix of any fixed, complete ranking, by a random sample that it draws itself.

    It screens the sampled documents beyond the prefix from the top down. A relevant one extends the prefix to itself,
    and each relevant document in the prefix makes the sample smaller. The ranking must hold the whole collection, and
    must not change in the light of the sample's labels. For a review under way, use ``progress`` and ``next_records``.

    Parameters
    ----------
    confidence : float
        The least share of all samples for which the prefix reaches the target.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.FiniteTarget(0.9).stop_report(reviews)['stop'].tolist()
    [778, 510, 7, 1]
    """

    target_recall: Target
    confidence: Probability = 0.95
    seed: Natural = 0
    collection_size: Size = None

    block = ARRAY_BLOCK
    facts = Facts(
        'control',
        'certificate',
        'a large enough random sample holds no relevant document beyond the prefix',
        'm = floor(r_n / target) + 1 - r_n; d = min {d: C(N - d, m) / C(N, m) <= 1 - confidence}, or 0 if m > N - n; '
        'none of the first d draws is a relevant document beyond n',
        source='This package, after the target method of Cormack and Grossman (2016a)',
        assumption="The ranking is fixed and holds the whole collection, and the sample's labels did not shape it.",
    )

    def sample(self, topic: Topic, target: float) -> Sample:
        draws = self._draws(topic, target)
        ends, needed = certified_prefixes(topic.hits, draws, 1, target, 1 - self.confidence)
        # Each document after the first is considered under the longest prefix that ends before it.
        prefix = np.arange(len(ends)).repeat(np.diff(ends, append=len(topic)))
        screened = draws[1:] <= needed[prefix]
        sample = sample_at(topic, screened.nonzero()[0] + 2, ends=ends, needed=needed)
        return dataclasses.replace(sample, due=ends[prefix[screened]])

    def checkpoints(self, pool: Pool) -> Ints:
        return sample_of(pool).notes['ends']

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return {
            'fewest_missed': fewest_missed(seen.found, target),
            'draws_needed': sample_of(seen.pool).notes['needed'][seen.look],
            'fired': seen.n == seen.schedule[-1],
        }

    def progress(self, ranking: pd.DataFrame, screened: pd.DataFrame | None = None) -> pd.DataFrame:
        """Where a review under way stands.

        Parameters
        ----------
        ranking : DataFrame
            The whole collection, with ``qid``, ``docno`` and ``rank``, unchanged from call to call. Labels are not
            read.
        screened : DataFrame, optional
            The ``qid``, ``docno`` and ``label`` of every record screened so far, sampled or not.

        Returns
        -------
        DataFrame
            For each topic, whether it is ``certified``, its prefix (``stop``), the relevant documents in that prefix,
            and how many records ``next_records`` lists.
        """
        rows = [
            (topic.qid, not len(waiting), stop, int(topic.found(stop)), len(waiting))
            for topic, stop, waiting in self._reviews(ranking, screened)
        ]
        return pd.DataFrame(rows, columns=['qid', 'certified', 'stop', 'relevant_seen', 'to_screen'])

    def next_records(self, ranking: pd.DataFrame, screened: pd.DataFrame | None = None) -> pd.DataFrame:
        """The records to screen next in a review under way.

        Screen them in order. Ask again when they run out, or after a relevant one whose ``sampled`` is true, since that
        can shorten the list. The others fill a gap in the prefix, and must all be screened whatever their labels.

        Parameters
        ----------
        ranking : DataFrame
            The whole collection, with ``qid``, ``docno`` and ``rank``, unchanged from call to call. Labels are not
            read.
        screened : DataFrame, optional
            The ``qid``, ``docno`` and ``label`` of every record screened so far, sampled or not.

        Returns
        -------
        DataFrame
            Rows of ``ranking``, with a ``sampled`` column. A certified topic has none.
        """
        rows, sampled = [], []
        for topic, stop, waiting in self._reviews(ranking, screened):
            rows += np.arange(len(ranking))[topic.rows][waiting].tolist()
            sampled += (waiting >= stop).tolist()
        return ranking.take(rows).reset_index(drop=True).assign(sampled=np.array(sampled, dtype=bool))

    def _draws(self, topic: Topic, target: float) -> Ints:
        """Each position's turn in the random order, from 1."""
        size = Pool(self, topic).size
        draws = np.empty(size, dtype=np.int64)
        draws[random_order(self, topic, target, self.seed) - 1] = np.arange(1, size + 1)
        return draws

    def _reviews(self, ranking: pd.DataFrame, screened: pd.DataFrame | None) -> Iterator[tuple[Topic, int, Ints]]:
        """Each topic with the labels known so far, its prefix, and the offsets of the records to screen next."""
        require_columns(ranking, RANKING, 'The ranking')
        topics = read_topics(ranking.assign(label=0), ())
        labelled = {} if screened is None else read_controls(screened, 'screened', uniform=False)
        if unranked := sorted(set(labelled) - {topic.qid for topic in topics}):
            raise ValueError(f'Topic {unranked[0]!r} has screened records but no ranking. Check the qid in both.')
        for topic in topics:
            known = labelled.get(topic.qid, NO_CONTROLS)
            positions = topic.positions(known.docnos)
            if not positions.all():
                raise ValueError(
                    f'The screened document {known.docnos[positions.argmin()]!r} is not in the ranking of topic '
                    f'{topic.qid!r}. The ranking must hold the whole collection, screened or not.'
                )
            topic.labels[positions - 1] = known.labels
            yield topic, *self._waiting(topic, positions)

    def _waiting(self, topic: Topic, screened: Ints) -> tuple[int, Ints]:
        unscreened = np.delete(np.arange(len(topic)), screened - 1)
        read = int(unscreened.min(initial=len(topic)))
        draws = self._draws(topic, self.target_recall)
        ends, needed = certified_prefixes(topic.hits, draws, max(read, 1), self.target_recall, 1 - self.confidence)
        if ends[-1] > read:  # The gap comes first, as relevant documents in it would make the sample smaller.
            stop = int(ends[ends > read][0])
            return stop, unscreened[unscreened < stop]
        return read, unscreened[draws[unscreened] <= needed[0]]
