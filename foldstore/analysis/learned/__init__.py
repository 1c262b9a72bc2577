"""Feature sets that are fitted on the training side of a run."""
