"""The explainer service: black boxes, and formulas that mimic them near one row."""
