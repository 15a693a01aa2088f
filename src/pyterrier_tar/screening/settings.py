"""What a user may say about a file, and how messages name it.

A message names a setting by its Python keyword in backticks, as in `total` or `in_order=True`, and in a sentence of
its own. The command and the page then spell each setting their own way, and ``evaluate`` drops those sentences.
"""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence


@dataclasses.dataclass(frozen=True)
class Settings:
    """How to read a file. ``read_screening`` describes each field."""

    total: int | None = None
    in_order: bool = False
    priors: int | None = None
    bulk_checked: bool = False
    label_column: str | Sequence[str] | None = None
    order_column: str | None = None
    id_column: str | None = None
    screener_column: str | None = None
    prior_column: str | None = None
    relevant_values: Iterable[object] = ()
    irrelevant_values: Iterable[object] = ()
    maybe_values: Iterable[object] = ()
    unscreened_values: Iterable[object] = ()
    duplicate_values: Iterable[object] = ()
    day_first: bool | None = None

    def __post_init__(self) -> None:
        """Keep each kind of words as a tuple, whether it came as one word or as several."""
        for name, words in vars(self).items():
            if name.endswith('_values'):
                object.__setattr__(self, name, (words,) if isinstance(words, str | int) else tuple(words))

    @property
    def label_columns(self) -> list[str]:
        """The decision columns that were named."""
        return [self.label_column] if isinstance(self.label_column, str) else list(self.label_column or ())

    @property
    def named_columns(self) -> list[str]:
        """Every column that was named."""
        others = (self.order_column, self.id_column, self.screener_column, self.prior_column)
        return [*self.label_columns, *filter(None, others)]


FILE_SETTINGS = tuple(field.name for field in dataclasses.fields(Settings))
SETTINGS = (*FILE_SETTINGS, 'screened', 'relevant', 'dry_run', 'batches', 'rule', 'write_worklist')

_MENTION = re.compile(rf'`({"|".join(SETTINGS)})(?:=\w+)?`')


def spell(text: str, spellings: Mapping[str, str]) -> str:
    """The text with each setting that it names replaced by its entry in ``spellings``, if it has one."""
    return _MENTION.sub(lambda mention: spellings.get(mention[1], mention[0]), text)


def without_advice(text: str) -> str:
    """The text without the sentences that name a setting."""
    return ' '.join(sentence for sentence in re.split(r'(?<=\.) ', text) if not _MENTION.search(sentence))


def rule_name(rule: object, names: Iterable[str]) -> str | None:
    """The one of ``names`` that a rule's class or its name stands for, in any letter case."""
    wanted = str(getattr(rule, '__name__', rule)).casefold()
    return next((name for name in names if name.casefold() == wanted), None)


class SettingError(ValueError):
    """A refusal that a setting may settle."""

    @property
    def settings(self) -> list[str]:
        """The settings that the message names."""
        return list(dict.fromkeys(_MENTION.findall(str(self))))

    @property
    def problem(self) -> str:
        """The message without the sentences that name a setting."""
        return without_advice(str(self))
