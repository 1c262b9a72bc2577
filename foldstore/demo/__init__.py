"""A tour of foldstore on simulated data, which needs no download."""

from foldstore.demo.tour import run_demo

__all__ = ["run_demo"]
