"""Experimental: SciFact's claims as topics, its corpus, complete BM25 rankings and grouped manifests."""

from .verdicts.made_up import made_up_scifact, toy_reader
from .verdicts.scifact import SciFactBM25, SciFactDataset

__all__ = ['SciFactBM25', 'SciFactDataset', 'made_up_scifact', 'toy_reader']
