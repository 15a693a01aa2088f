"""The sentences that go with a report's tables: how to read them, and what shaped their figures."""

import pandas as pd

STOPS = (
    'Reached is the share of topics at or above the target recall, with a 95% Wilson interval. Reviewed is the mean '
    'share of the collection screened, controls included, with a 95% bootstrap interval, or a t interval under 20 '
    'topics. A rule that is repeated over seeds is averaged within each topic first. Front marks the rules that no '
    'other beats on both. The intervals describe these topics; they do not allow for picking the best rule, and '
    'promise nothing about another review.'
)
CERTIFICATES = (
    "A certificate holds for each topic, over draws of its sample. Coverage is the share of a topic's draws whose "
    'reviewed prefix reached the target; Certified is the share of all draws on which the rule fired.'
)
FAILURES = 'A rule with a failed task gets no figures, since its other topics alone could flatter it.'
QUALITY = (
    'Means over topics. AP is average precision, WSS the work saved over a random order at a recall, and Last relevant '
    'the depth of the last relevant document.'
)
APPENDED = (
    ' Appended is the share of the collection that the ranker left out. Those documents earn no credit here, '
    'and Last relevant counts only what was ranked.'
)
TESTS = (
    'Each difference is the mean over topics, in percentage points, with a 95% bootstrap interval, or a t interval '
    "under 20 topics. p is from a two-sided permutation test, with Holm's correction within each ranker and target."
)
DECISIONS = 'Agreement is the share of topics whose decision at the stop is the one that all the evidence gives.'


def topics_scored(tasks: pd.DataFrame) -> str:
    """How many topics the figures rest on, and how many have nothing relevant."""
    scored = tasks['qid'][tasks['relevant_total'] > 0].nunique()
    note = f'Topics scored: {scored}.'
    if left_out := tasks['qid'].nunique() - scored:
        note += f' Topics with nothing relevant, left out of every figure: {left_out}.'
    return note


def conditions(tasks: pd.DataFrame) -> list[str]:
    """Sentences on what shaped the figures besides the rules: looks, appended documents, seeds and the reviewer."""
    sentences = _on_looks(tasks) + _on_appended(tasks)
    if 'ranking_seed' in tasks and (seeds := tasks['ranking_seed'].nunique()) > 1:
        sentences.append(f'The {seeds} ranking seeds are averaged within each topic.')
    if 'believed_recall' in tasks:
        sentences.append(
            'The simulated reviewer made mistakes. Recall is by the true labels, unless it is called believed.'
        )
        if (tasks['promise'] == 'offline bound').any():
            sentences.append("Every rule saw only that reviewer's decisions, so even an offline bound can miss.")
    return sentences


def looks_of_rules(tasks: pd.DataFrame) -> pd.Series:
    """How often each rule was asked, such as ``'every 10'`` or ``'own'``. An offline bound is never asked."""
    asked = tasks[tasks['promise'] != 'offline bound'].reindex(columns=['rule', 'looks'])
    return asked.dropna().groupby('rule')['looks'].first()


def _on_looks(tasks: pd.DataFrame) -> list[str]:
    looks = looks_of_rules(tasks)
    if looks.nunique() == 1 and (shared := looks.iloc[0]) != 'own':
        when = 'every document' if shared == 'every 1' else f'{shared} documents'
        return [f'All rules were asked after {when}.']
    if len(looks) > 1:
        return ['Each rule kept its own schedule, and one that is asked less often can seem dearer.']
    return []


def _on_appended(tasks: pd.DataFrame) -> list[str]:
    if 'appended' not in tasks:
        return []
    topics, sentences = tasks.drop_duplicates(['dataset', 'ranker', 'qid']), []
    shares = (topics['appended'] / topics['collection_size']).groupby(topics['ranker'], sort=False).mean()
    for ranker, share in shares[shares > 0].items():
        amount = f'{share:.1%}' if share >= 0.001 else 'under 0.1%'
        sentences.append(f'{ranker} left out {amount} of a topic on average; those documents were appended.')
    return sentences
