"""The rules that ``pyterrier-tar evaluate --rules`` names."""

from collections.abc import Iterable

from ..experiments.specs import ANY_TARGET
from ..replay import StoppingRule
from ..rules.discovery import needs, rule_classes
from ..rules.syntax import parse_rule

USUAL = {
    'FixedRound': ['FixedRound(5)'],
    'FixedDepth': ['FixedDepth(fraction=0.3)'],
    'FixedFound': ['FixedFound(50)'],
    'SAFE': ['SAFE(estimated_relevant=0)'],
    **{name: [name, f'{name}(process=cox)'] for name in ('PoissonPoint', 'IPHyperbolic', 'IPExponential', 'IPAPPrior')},
}
"""What ``all`` takes for a rule that needs settings, or has a well-known variant."""


def parse_rules(texts: Iterable[str]) -> dict[str, StoppingRule]:
    """Each rule under the text that gave it. ``all`` stands for every rule that needs only labels."""
    expanded = [one for text in texts for one in (label_only() if text.lower() == 'all' else [text.strip()])]
    return {text: parse_rule(text, ANY_TARGET) for text in expanded}


def label_only() -> list[str]:
    """The rules that read nothing but labels, with usual settings for those that need some."""
    plain = [name for name, cls in rule_classes().items() if name in USUAL or _reads_only_labels(cls)]
    return [text for name in plain for text in USUAL.get(name, [name])]


def _reads_only_labels(cls: type[StoppingRule]) -> bool:
    unaided = set(needs(cls)) <= {'collection_size', 'round column'} and cls.facts.family != 'control'
    return unaided and all(declared.name == 'round' for declared in cls.inputs)
