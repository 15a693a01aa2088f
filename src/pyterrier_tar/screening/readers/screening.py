"""The former home of ``Screening``."""

from ..model import Screening as Screening
