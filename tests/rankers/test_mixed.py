import math

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest

import pyterrier_tar as tar

pytest.importorskip('sklearn')

TITLE = 'w00 w01'


def pool(seed, size=60):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < 0.25
    words = [rng.integers(0, 20 if label else 60, rng.integers(4, 15)) for label in labels]
    texts = [' '.join(f'w{word:02}' for word in own) for own in words]
    return pd.DataFrame({'docno': [f'd{row}' for row in range(size)], 'title': '', 'text': texts, 'label': labels})


def review(documents, asked=None, seed=0, **settings):
    labels = dict(zip(documents['docno'], documents['label'], strict=True))

    def oracle(docnos):
        ([] if asked is None else asked).extend(docnos)
        return [labels[docno] for docno in docnos]

    return tar.MixedReview(**settings).review('q', TITLE, documents.drop(columns='label'), oracle, seed)


def literal_scores(texts, found, query, step, bayes):
    """Every document's score, adding to ``query`` the terms that feedback brings in."""
    alpha, beta = (0.1, 1) if bayes else (1, 0.01)
    good, other = {}, {}
    for word in sorted({*TITLE.split(), *(word for words in texts.values() for word in words)}):
        holders = {docno for docno, words in texts.items() if word in words}
        good[word] = (len(holders & found) + alpha) / (len(found) + alpha + beta)
        other[word] = (len(holders - found) + 1) / (len(texts) - len(found) + 2)
    if found:
        query.update(sorted(good, key=lambda word: other[word] - good[word])[:step])
    mean = np.mean([len(words) for words in texts.values()])

    def term(words, word):
        count, weight = words.count(word), math.log(good[word] / (1 - good[word]) * (1 - other[word]) / other[word])
        return weight * (1 if bayes else (word in query) * 2.2 * count / (count + 0.3 + 0.9 * len(words) / mean))

    return {docno: sum(term(words, word) for word in set(words)) for docno, words in texts.items()}


@pytest.mark.parametrize(('seed', 'budget', 'period'), [(0, 60, 10), (1, 20, 3), (2, 41, 2)])
def test_each_step_by_its_definition(seed, budget, period):
    documents, asked = pool(seed), []
    ranking = review(documents, asked, budget=budget, period=period)
    assert asked == ranking['docno'].tolist()
    assert sorted(asked) == sorted(documents['docno'])
    texts = dict(zip(documents['docno'], documents['text'].str.split(), strict=True))
    relevant = set(documents['docno'][documents['label']])
    draws = ranking.dropna(subset='sample_order').sort_values('sample_order')['docno'].tolist()
    query, read, step = set(TITLE.split()), [], 0
    while len(read) < len(asked):
        step, chosen = step + 1, asked[len(read)]
        if step % period:
            scores = literal_scores(texts, relevant & set(read), query, step, len(read) >= budget / 2)
            assert scores[chosen] == pytest.approx(max(scores[docno] for docno in asked[len(read) :]))
        elif (drawn := draws.pop(0)) in read:
            continue
        else:
            assert chosen == drawn
        read.append(chosen)
    assert not draws
    assert step > len(asked)


def test_later_labels_do_not_change_earlier_choices():
    documents = pool(3)
    first = review(documents)['docno'][:21]
    flipped = documents.assign(label=documents['label'] ^ ~documents['docno'].isin(first[:20]))
    assert review(flipped)['docno'][:21].equals(first)


def test_the_sample_is_uniform_although_the_ranking_is_not():
    documents = pool(4, 40).set_index('docno', drop=False)
    rankings = [review(documents, seed=seed, period=3) for seed in range(80)]
    sampled = np.mean([documents['label'][one['docno'][one['sample_order'] < 12]].mean() for one in rankings])
    ranked = np.mean([documents['label'][one['docno'][:12]].mean() for one in rankings])
    assert sampled == pytest.approx(documents['label'].mean(), abs=0.035)
    assert ranked > sampled + 0.2


def test_feeds_its_rule_in_a_pipeline():
    demo = pt.get_dataset('tar:demo')
    ranked = (tar.MixedReview(demo, budget=150, period=4) >> tar.Label(demo))(demo.get_topics().head(1))
    rule = tar.HypergeometricEstimate(0.8)
    trace = rule.calculation_trace(ranked)
    assert trace['budget_left'].tolist() == (150 - trace['index']).clip(lower=0).tolist()
    assert (trace['sampled'] >= trace['index'] // 4).all()
    assert trace['total_lower'].iloc[-1] <= ranked['label'].sum() <= trace['total_upper'].iloc[-1]
    assert rule.stop_report(ranked)['control_cost'].item() == 0


def test_a_pool_without_text_is_refused():
    with pytest.raises(ValueError, match='nothing to rank them by'):
        review(pool(0).assign(text=''))
