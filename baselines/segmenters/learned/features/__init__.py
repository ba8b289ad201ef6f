"""The features of the learned segmenter, as named columns. Saved models depend on their values and order."""
