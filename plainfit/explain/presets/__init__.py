"""The two ways to find a formula that mimics a model on samples: ours, and the paper's."""
