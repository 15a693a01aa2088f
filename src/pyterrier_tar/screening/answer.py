"""The answer to "can I stop?", and its text, JSON and HTML forms."""

import dataclasses
import json
from typing import Any, NamedTuple

from ..version import __version__
from . import wording
from .readers.screening import Screening

FORMAT = 1


class Comparison(NamedTuple):
    """A rule that promises less, judged as of the last screened record."""

    rule: str
    met: bool
    detail: str


@dataclasses.dataclass(frozen=True, repr=False)
class Answer:
    """Whether screening may stop now, and what can be claimed with ``confidence``.

    ``recall`` is a lower bound and ``missed`` an upper bound on the relevant records left. ``more`` is how many further
    records would reach the target if none were relevant. ``basis`` is what the verdict rests on: the screening
    ``'order'``, typed or batch ``'counts'``, a random ``'sample'`` of ``sampled`` records, or the bare ``'totals'``.
    """

    can_stop: bool
    target: float
    confidence: float
    recall: float
    missed: int
    more: int
    basis: str
    screening: Screening
    dry_run: int | None = None
    sampled: int | None = None
    cmh_pvalue: float | None = None
    comparisons: tuple[Comparison, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        """The size of the collection."""
        return self.screening.total or 0

    @property
    def screened(self) -> int:
        """The records screened, priors included."""
        return self.screening.screened or 0

    @property
    def relevant(self) -> int:
        """The relevant records found, the doubtful included."""
        return self.screening.relevant

    @property
    def rule(self) -> str:
        """The rule behind the verdict."""
        return 'FiniteTarget' if self.basis == 'sample' else 'AnytimeRecall'

    @property
    def notes(self) -> list[str]:
        """What was done with the input."""
        return wording.notes(self)

    @property
    def methods(self) -> str:
        """A paragraph for the review's methods section."""
        return wording.methods(self)

    def to_dict(self) -> dict[str, Any]:
        """The answer as plain values."""
        names = (
            'can_stop rule basis target confidence total screened relevant dry_run sampled recall missed more '
            'cmh_pvalue notes methods'
        )
        return {
            'format': FORMAT,
            'version': __version__,
            'source': self.screening.source,
            **{name: getattr(self, name) for name in names.split()},
            'doubtful': self.screening.doubtful,
            'comparisons': [comparison._asdict() for comparison in self.comparisons],
        }

    def to_json(self) -> str:
        """``to_dict`` as JSON."""
        return json.dumps(self.to_dict(), indent=2)

    def to_html(self) -> str:
        """A self-contained page, with the gain curve where the order is known."""
        from .page import render

        return render(self)

    def __repr__(self) -> str:
        return wording.text(self)
