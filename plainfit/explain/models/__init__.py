"""The models to explain: one predictor for all, models trained here, and files of models."""
