"""The base class of all the package's transformers."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

import pandas as pd
import pyterrier as pt
from typing_extensions import Self, dataclass_transform

from .parameters import constraints


@dataclass_transform(eq_default=False)
class Stage(pt.Transformer):
    """A transformer whose parameters are annotated fields, from which its constructor, checks and ``repr`` follow.

    Attributes that start or end with an underscore hold cached or fitted values. Changing a parameter drops them.
    """

    keyword_only: ClassVar[bool] = False
    """Whether the fields that a class adds can be given only by name."""

    writes_init: ClassVar[bool] = False
    """Whether the class has a constructor of its own, which its subclasses inherit."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Make each subclass a dataclass."""
        super().__init_subclass__(**kwargs)
        dataclasses.dataclass(cls, eq=False, repr=False, init=not cls.writes_init, kw_only=cls.keyword_only)
        # Python 3.10 reports an inherited constructor as PyTerrier's __new__, so each class holds its own.
        cls.__init__ = cls.__init__  # type: ignore[method-assign]
        cls.__init__.__annotations__ = {}  # Otherwise help() would print every range in full.

    def __post_init__(self) -> None:
        """Check combinations of parameters; single ones are checked from their annotations."""

    def transform_iter(self, inp: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """Do what ``transform`` does, for records.

        Parameters
        ----------
        inp : iterable of dict
            The rows of the input.

        Returns
        -------
        list of dict
            The rows of the output.
        """
        records = list(inp)
        return self.transform(pd.DataFrame(records)).to_dict('records') if records else []

    def schematic(self, *, input_columns: list[str] | None = None) -> dict[str, Any]:
        """Describe the notebook diagram, without PyTerrier's online help index.

        Parameters
        ----------
        input_columns : list of str, optional
            PyTerrier passes these; the diagram does not depend on them.

        Returns
        -------
        dict
            The label and the settings to draw.
        """
        name = type(self).__name__
        settings = {parameter: _show(value) for parameter, value in self.parameters().items()}
        return {'label': name if len(name) <= 20 else f'{name[:19]}…', 'settings': settings, 'help_url': None}

    def parameters(self) -> dict[str, Any]:
        """List the constructor's arguments.

        Returns
        -------
        dict
            The value of each parameter, by name.
        """
        return {name: getattr(self, name) for name in constraints(type(self))}

    def clone(self, **changes: Any) -> Self:
        """Make a copy with some parameters changed. A change discards a fit.

        Parameters
        ----------
        **changes
            The new value of each parameter to change.

        Returns
        -------
        same class
            The copy.
        """
        clone = copy.copy(self)
        known = constraints(type(self))
        for name, value in changes.items():
            if name not in known:
                raise ValueError(f'{type(self).__name__} has no parameter {name!r}; it has {", ".join(known)}.')
            setattr(clone, name, value)
        clone.__post_init__()
        return clone

    apply_attributes = clone  # PyTerrier's name for it

    def set_parameter(self, name: str, value: Any) -> None:
        """Change one parameter in place, with the constructor's checks.

        Parameters
        ----------
        name : str
            The parameter.
        value : object
            Its new value.
        """
        self.__dict__ = self.clone(**{name: value}).__dict__

    def as_call(self, omit: Collection[str] = ()) -> str:
        """Write the constructor call, without the parameters that are at their defaults.

        Parameters
        ----------
        omit : collection of str
            More parameters to leave out.

        Returns
        -------
        str
            The call, such as ``'Kneedle(batch_size=50)'``.
        """
        listed = [field for field in dataclasses.fields(self) if field.init and field.repr and field.name not in omit]
        values = [(field, _show(getattr(self, field.name))) for field in listed]
        changed = [f'{field.name}={value}' for field, value in values if value != _show(field.default)]
        return f'{type(self).__name__}({", ".join(changed)})'

    def __setattr__(self, name: str, value: Any) -> None:
        known = constraints(type(self))
        if name in known:
            constraint = known[name]
            value = value if constraint is None else constraint.check(name, value)
            if name in vars(self):
                for stale in [key for key in vars(self) if key.startswith('_') or key.endswith('_')]:
                    delattr(self, stale)
        super().__setattr__(name, value)

    def __hash__(self) -> int:
        return id(self)  # PyTerrier hashes the repr, which changes when a parameter is tuned

    def __repr__(self) -> str:
        return self.as_call()


def _show(value: Any) -> str:
    """A parameter's value as a ``repr`` gives it, with tables cut down to their size."""
    if isinstance(value, pd.DataFrame):
        return f'<{len(value)} rows>'
    return f'<{len(value)} topics>' if isinstance(value, dict) and len(value) > 3 else repr(value)
