"""Cross-validation of the whole pipeline, and the scores and intervals that follow from it."""
