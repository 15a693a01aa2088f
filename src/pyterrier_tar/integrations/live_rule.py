"""The rule that a stopper is given."""

from ..replay import StoppingRule
from ..replay.monitor import require_live
from ..rules.syntax import parse_rule


def live_rule(given: StoppingRule | str) -> StoppingRule:
    """A configured rule, or one of the catalogue as text. Text may come from a shared file, so it imports nothing."""
    rule = parse_rule(given, imports=False) if isinstance(given, str) else given
    if not isinstance(rule, StoppingRule):
        raise ValueError(f'A stopper takes a configured rule, such as tar.AnytimeRecall(0.95), not {given!r}.')
    require_live(rule)
    return rule
