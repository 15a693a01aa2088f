"""A stage that gives every rule's output the same columns."""

from typing import Annotated

import pandas as pd

from ...replay import StoppingRule
from ...replay.parameters import Instance
from ...replay.stage import Stage


class WithControls(Stage):
    """Gives a rule's output with an ``in_prefix`` column, even if the rule screens no controls.

    Parameters
    ----------
    rule : StoppingRule
        The rule, already configured.

    Examples
    --------
    >>> bool(tar.WithControls(tar.FixedDepth(5))(tar.testing.example_reviews())['in_prefix'].all())
    True
    """

    rule: Annotated[StoppingRule, Instance(StoppingRule, 'a configured rule, such as tar.sampled_qbcb()')]

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows that would have been screened.

        Parameters
        ----------
        inp : DataFrame
            The rankings, with ``qid``, ``rank`` and ``label``.

        Returns
        -------
        DataFrame
            The rows up to each stop, and then the controls beyond it, for which ``in_prefix`` is false.
        """
        screened = self.rule.transform(inp)
        return screened if 'in_prefix' in screened else screened.assign(in_prefix=True)
