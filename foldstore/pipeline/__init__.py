"""Moves chunks between the store and the loaders, features and predictors."""
