"""The front and the recommendation, as pure functions of the candidates."""
