"""Classifiers that scikit-learn lacks, as its estimators."""
