"""A list of answers, with what has been worked out from it so far."""

from collections.abc import Callable, Sequence

from plainfit.taste.answers import Answer, Model


class History:
    """Its answers never change. Models are fitted when first needed, from the latest one known,
    so that replaying a log costs one fit, and following it costs one for each answer.
    """

    def __init__(
        self,
        answers: tuple[Answer, ...] = (),
        models: Sequence[tuple[int, Model]] = (),
        forecasts: tuple[float, ...] = (),
    ) -> None:
        self.answers = answers
        # The two newest models, each with the number of answers that it has seen.
        self._models = tuple(entry for entry in models if entry[0] <= len(answers))
        self._forecasts = forecasts[: len(answers)]

    def then(self, answer: Answer) -> "History":
        return History((*self.answers, answer), self._models, self._forecasts)

    def undone(self) -> "History":
        return History(self.answers[:-1], self._models, self._forecasts)

    def model(self, untold: Callable[[], Model]) -> Model:
        count, model = known = self._latest(len(self.answers), untold)
        if count < len(self.answers):
            model = _told(model, self.answers[count:])
            self._models = (known, (len(self.answers), model))
        elif not self._models:
            self._models = (known,)
        return model

    def forecasts(self, untold: Callable[[], Model]) -> tuple[float, ...]:
        """For each answer, the first formula's lead according to answers before it."""
        forecasts = list(self._forecasts)
        if len(forecasts) < len(self.answers):
            count, model = self._latest(_basis(len(forecasts)), untold)
            for at in range(len(forecasts), len(self.answers)):
                count, model = _basis(at), _told(model, self.answers[count : _basis(at)])
                first, second = model.score(self.answers[at][:2])
                forecasts.append(float(first - second))
            self._forecasts = tuple(forecasts)
        return self._forecasts

    def _latest(self, most: int, untold: Callable[[], Model]) -> tuple[int, Model]:
        return next((entry for entry in self._models[::-1] if entry[0] <= most), None) or (
            0,
            untold(),
        )


def _basis(earlier: int) -> int:
    """How many of the earlier answers a forecast uses: all of up to 64, and over 8 in 9 of more.

    A fit costs in proportion to its answers, so one for each forecast would take quadratic time.
    """
    spare = earlier.bit_length() - 4 if earlier > 64 else 0
    return earlier >> spare << spare


def _told(model: Model, answers: Sequence[Answer]) -> Model:
    told = [answer for answer in answers if answer.choice != "skip"]
    return model.after(told) if told else model
