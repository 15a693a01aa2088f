"""Evaluate two rankers and three rules on a tiny synthetic dataset of your own making. Nothing is downloaded."""

from collections.abc import Iterator

import pandas as pd

import pyterrier_tar as tar

QUERIES = {'pets': 'cats and dogs', 'sky': 'stars and planets'}
SIZE = 300


def relevant(number: int) -> bool:
    """One document in ten is relevant."""
    return number % 10 == 3


class Toy:
    """The three methods that ``evaluate`` needs."""

    name = 'synthetic toy'

    def get_topics(self) -> pd.DataFrame:
        return pd.DataFrame({'qid': list(QUERIES), 'query': list(QUERIES.values())})

    def get_qrels(self) -> pd.DataFrame:
        rows = [(qid, f'{qid}-{number}', int(relevant(number))) for qid in QUERIES for number in range(SIZE)]
        return pd.DataFrame(rows, columns=['qid', 'docno', 'label'])

    def get_corpus_iter(self, qid: str) -> Iterator[dict[str, str]]:
        for number in range(SIZE):
            mentions = relevant(number) != (number % 23 == 0)  # the query's words mislead now and then
            yield {'docno': f'{qid}-{number}', 'title': 'A study', 'text': QUERIES[qid] if mentions else 'other things'}


if __name__ == '__main__':
    rules = [tar.Oracle, tar.ConsecutiveIrrelevant(25), tar.AnytimeRecall]
    print(tar.evaluate(Toy(), rankers={'BM25': 'bm25', 'Random': 'random'}, rules=rules, targets=0.9, looks=1))
