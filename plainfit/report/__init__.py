"""Sentences, charts and the frame of an HTML page, for results and explanations alike."""
