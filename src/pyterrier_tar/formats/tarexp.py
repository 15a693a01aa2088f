from .tarexp_ledgers import import_tarexp as import_tarexp
from .tarexp_ledgers import read_tarexp as read_tarexp
