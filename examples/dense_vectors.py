"""Simulates reviews on sentence embeddings and on TF-IDF, and prints how many records are read for 95% recall.

Needs the learn extra and ``pip install sentence-transformers``, which downloads the model on first use.
"""

import pyterrier as pt
from sentence_transformers import SentenceTransformer

import pyterrier_tar as tar

REVIEWS = ['Donners_2021', 'Nelson_2002', 'Sep_2021']


def main():
    model = SentenceTransformer('sentence-transformers/all-MiniLM-L6-v2')
    encoder = pt.apply.generic(lambda documents: documents.assign(doc_vec=list(model.encode(list(documents['text'])))))
    rankers = {'MiniLM': tar.ASReviewCAL(encoder=encoder), 'TF-IDF': tar.ASReviewCAL()}
    result = tar.evaluate('tar:synergy', rankers=rankers, rules=tar.Oracle, topics=REVIEWS, targets=0.95)
    print(result.per_topic.pivot(index='qid', columns='ranker', values='cost'))


if __name__ == '__main__':
    main()
