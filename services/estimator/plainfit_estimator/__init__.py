"""The estimator service: tastes, each rebuilt from its answer log."""
