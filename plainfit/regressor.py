"""The name under which the first release pickled its regressors."""

from plainfit.estimators.regressor import SymbolicRegressor

__all__ = ["SymbolicRegressor"]
