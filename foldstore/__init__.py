"""A feature store for protein structural class and fold prediction."""

__version__ = "0.1.0"
