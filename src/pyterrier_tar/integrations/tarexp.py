"""A rule as a stopping component of TARexp."""

from __future__ import annotations

from typing import Any

from ..extras import require
from ..formats.tarexp_ledgers import import_tarexp
from ..replay import Array, StoppingRule
from .live_rule import live_rule

try:
    from tarexp.component.stopping import StoppingRule as Component
except ImportError:  # the name must exist without the extra; the constructor then says what to install
    Component = object

MODELS_KEPT = 3
"""How many rounds' scores a rule is given. ``SALTau`` reads the most, as it starts at the third."""


class TARexpStopper(Component):
    """Stops a TARexp workflow at the end of the round in which a rule fires.

    After each round it replays the ledger as ``import_tarexp`` reads it. A rule that takes ``score_snapshots``, such
    as ``QuantCI``, is also given the scores of the latest models. It needs the ``tarexp`` extra.

    Parameters
    ----------
    rule : StoppingRule or str
        The rule, or a rule of the catalogue as text, such as ``'CMHHeuristic(0.9)'``.

    Examples
    --------
    >>> from tarexp.ledger import Ledger
    >>> ledger = Ledger(100)
    >>> _ = ledger.annotate([0], [1]), ledger.annotate([1, 2, 3], [0, 0, 0])
    >>> tar.TARexpStopper(tar.ConsecutiveIrrelevant(3)).checkStopping(ledger)
    True
    """

    def __init__(self, rule: StoppingRule | str):
        require('tarexp', 'tarexp')
        self.rule = live_rule(rule)
        super().__init__(getattr(self.rule, 'target_recall', None))
        self._scores: dict[int, Array] = {}

    def checkStopping(self, ledger: Any, workflow: Any = None, **kwargs: Any) -> bool:
        """Say whether the workflow should stop. TARexp calls this after each round.

        Parameters
        ----------
        ledger : Ledger
            The labels so far.
        workflow : Workflow, optional
            The workflow, for its latest scores.
        **kwargs
            Not read.

        Returns
        -------
        bool
            Whether the rule has fired.
        """
        if not ledger.n_annotated:
            return False
        if workflow is not None and 'score_snapshots' in self.rule.parameters():
            recent = range(ledger.n_rounds - MODELS_KEPT + 1, ledger.n_rounds)
            earlier = {number: self._scores[number] for number in recent if number in self._scores}
            self._scores = earlier | {ledger.n_rounds: workflow.latest_scores}
        history = import_tarexp(ledger, saved_scores=self._scores)
        rule = self.rule.clone(score_snapshots=history.score_snapshots) if self._scores else self.rule
        return bool(rule.stop_report(history.trajectory)['fired'].item())
