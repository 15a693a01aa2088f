"""A certificate of recall from a uniform sample, sized by every relevant document found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...pools.columns import require_columns
from ...replay.facts import Facts
from ...replay.parameters import Natural, Probability, Size, Target
from ...replay.rule import ARRAYS, Judgement, StoppingRule
from ...replay.sample import Sample
from ...replay.topic import TRAJECTORY, Topic, read_topics
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.certificate import certified_prefixes
from ...stats.exact import fewest_missed
from .controls import NOTHING, random_order, read_controls, sample_at, sample_of

RANKING = {
    'qid': TRAJECTORY['qid'],
    'docno': 'It matches the ranking with the screened records.',
    'rank': TRAJECTORY['rank'],
}


class FiniteTarget(StoppingRule):
    """Certifies the recall of a prefix of any fixed, complete ranking, with a sample that it draws by ``seed``.

    It screens the sampled documents beyond the prefix from the top down. A relevant one extends the prefix to itself,
    and each relevant document in the prefix makes the sample smaller. For a review under way, use ``progress`` and
    ``next_records``.
    """

    target_recall: Target
    confidence: Probability = 0.95
    seed: Natural = 0
    collection_size: Size = None

    block = ARRAYS
    facts = Facts(
        'control',
        'certificate',
        'a large enough random sample holds no relevant document beyond the prefix',
        'm = floor(r_n / target) + 1 - r_n; d = min {d: C(N - d, m) / C(N, m) <= 1 - confidence}, or 0 if m > N - n; '
        'none of the first d draws is a relevant document beyond n',
        'This package, after the target method of Cormack and Grossman (2016a)',
        assumption="The ranking holds the whole collection, and the sample's labels did not shape it.",
    )

    def sample(self, topic: Topic, target: float) -> Sample:
        draws = self._draws(topic, target)
        ends, needed = certified_prefixes(topic.hits, draws, 1, target, 1 - self.confidence)
        screened = (draws[1:] <= needed.repeat(np.diff(ends, append=len(topic)))).nonzero()[0] + 2
        return sample_at(topic, screened, ends=ends, needed=needed)

    def checkpoints(self, pool: Pool) -> Ints:
        return sample_of(pool).notes['ends']

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return {
            'fewest_missed': fewest_missed(seen.found, target),
            'draws_needed': sample_of(seen.pool).notes['needed'][seen.look],
            'fired': seen.n == seen.schedule[-1],
        }

    def progress(self, ranking: pd.DataFrame, screened: pd.DataFrame | None = None) -> pd.DataFrame:
        """Whether each topic is ``certified`` yet, its prefix (``stop``), and how many records ``next_records`` lists.

        ``ranking`` holds the whole collection, unchanged from call to call; its labels, if any, are not read.
        ``screened`` holds ``qid``, ``docno`` and ``label`` for every record screened so far, sampled or not.
        """
        rows = [
            (topic.qid, not len(waiting), stop, int(topic.found(stop)), len(waiting))
            for topic, stop, waiting in self._reviews(ranking, screened)
        ]
        return pd.DataFrame(rows, columns=['qid', 'certified', 'stop', 'relevant_seen', 'to_screen'])

    def next_records(self, ranking: pd.DataFrame, screened: pd.DataFrame | None = None) -> pd.DataFrame:
        """The rows of ``ranking`` to screen next, none once certified. Arguments are as for ``progress``.

        Screen them in order and ask again after a relevant one, which can shorten the list.
        """
        reviews = list(self._reviews(ranking, screened))
        numbers = np.arange(len(ranking))
        rows = [numbers[topic.rows][waiting] for topic, _, waiting in reviews]
        return ranking.take(np.concatenate(rows) if rows else []).reset_index(drop=True)

    def _draws(self, topic: Topic, target: float) -> Ints:
        """Each position's turn in the random order, from 1."""
        if (size := Pool(self, topic).size) > len(topic):
            raise ValueError(
                f'FiniteTarget samples the whole collection, but topic {topic.qid!r} ranks only {len(topic)} of its '
                f'{size} documents. Append the rest, with tar.Complete(dataset) or in any fixed order.'
            )
        draws = np.empty(size, dtype=np.int64)
        draws[random_order(self, topic, target) - 1] = np.arange(1, size + 1)
        return draws

    def _reviews(self, ranking: pd.DataFrame, screened: pd.DataFrame | None) -> Iterator[tuple[Topic, int, Ints]]:
        """Each topic with the labels known so far, its prefix, and the offsets of the records to screen next."""
        require_columns(ranking, RANKING, 'The ranking')
        topics = read_topics(ranking.assign(label=0), ())
        labelled = {} if screened is None else read_controls(screened, 'screened', uniform=False)
        if strangers := sorted(set(labelled) - {topic.qid for topic in topics}):
            raise ValueError(f'Topic {strangers[0]!r} has screened records but no ranking. Check the qid in both.')
        for topic in topics:
            own = labelled.get(topic.qid, NOTHING)
            positions = topic.positions(own.docnos)
            if not positions.all():
                raise ValueError(
                    f'The screened document {own.docnos[positions.argmin()]!r} is not in the ranking of topic '
                    f'{topic.qid!r}. The ranking must hold the whole collection, screened or not.'
                )
            topic.labels[positions - 1] = own.labels
            yield topic, *self._waiting(topic, positions)

    def _waiting(self, topic: Topic, screened: Ints) -> tuple[int, Ints]:
        unscreened = np.setdiff1d(np.arange(len(topic)), screened - 1, assume_unique=True)
        read = int(unscreened.min(initial=len(topic)))
        draws = self._draws(topic, self.target_recall)
        ends, needed = certified_prefixes(topic.hits, draws, max(read, 1), self.target_recall, 1 - self.confidence)
        if ends[-1] > read:  # the first gap may hold relevant documents, which would make the sample smaller
            stop = int(ends[ends > read][0])
            return stop, unscreened[unscreened < stop]
        return read, unscreened[draws[unscreened] <= needed[0]]
