"""The whole model: which features matter, what each does, and one formula for it all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plainfit.explain import sections
from plainfit.explain.judging import Found, fidelity, is_flat, wording_for
from plainfit.explain.models.view import View
from plainfit.explain.parts import LOW_FIDELITY, Curve, subject_of
from plainfit.explain.reasons import contributions
from plainfit.explain.sampling.features import Feature
from plainfit.explain.sampling.neighbourhood import Samples
from plainfit.explain.saving import Saved
from plainfit.explain.what_if import curve_grid, curve_values
from plainfit.formula import Formula
from plainfit.formula.operators import Floats
from plainfit.formula.sums import read_sum
from plainfit.report import charts, page
from plainfit.report.sentences import figure

MOST_SHOWN = 12  # features
_EXPLAINED_ROWS, _ROWS_FOR_EACH = 100, 1000
_SAMPLES, _CURVE_ROWS, _MOST_CURVES = 8192, 100, 9
_HELD_OUT = 4  # one row in so many


@dataclass(frozen=True, repr=False)
class ModelExplanation(Saved):
    _FORMAT = "model explanation", 1

    importance: dict[str, float]  # each feature's mean absolute contribution, largest first
    curves: tuple[Curve, ...]  # the mean predictions, with one feature set to each value
    formula: Formula
    sentences: tuple[str, ...]  # one for each term
    fidelity: float  # R2 against the black box, on background rows that the formula never saw
    agreement: float | None  # the share of those on which both decide alike; None if none is made
    held_out_rows: int
    label: int | None
    output_name: str
    scale: str
    notes: tuple[str, ...] = ()
    about: str = ""

    @property
    def subject(self) -> str:
        return subject_of(self.scale, self.output_name, self.label)

    @property
    def title(self) -> str:
        return f"What drives {self.subject}{self.about and ': '}{self.about}"

    @property
    def summary(self) -> str:
        agrees = (
            "" if self.agreement is None else f", and makes its decision on {self.agreement:.0%}"
        )
        warning = (
            "" if self.fidelity >= LOW_FIDELITY else " Do not rely on it in place of the model."
        )
        return (
            f"On {self.held_out_rows:,} rows that it was not fitted to, the formula accounts for "
            f"{sections.share(self.fidelity)} of how the model varies{agrees}.{warning}"
        ) + "".join(f" {note}" for note in self.notes)

    @property
    def leading(self) -> list[tuple[str, float]]:
        return [pair for pair in list(self.importance.items())[:MOST_SHOWN] if pair[1]]

    def __str__(self) -> str:
        return self.to_text()

    def to_text(self, *, all_formulas: bool = False) -> str:
        """A formula of low fidelity is left out, unless `all_formulas` are wanted."""
        formula = [
            [f"    {self.formula}", self.formula.fill_note()],
            [f"- {sentence}" for sentence in self.sentences],
            [self.summary],
        ]
        if not (all_formulas or self.fidelity >= LOW_FIDELITY):
            formula = [[sections.left_out(self.fidelity, "as a whole")]]
        rows = [(name, figure(size, 3)) for name, size in self.leading]
        return sections.text(
            [f"How far each feature moves {self.subject}, on average:", *sections.aligned(rows)],
            *formula,
        )

    def __repr__(self) -> str:
        return f"ModelExplanation({str(self.formula)!r}, fidelity={self.fidelity:.3f})"

    def _blocks(self) -> list[str]:
        bars = [charts.Bar(name, 0, size, figure(size, 3)) for name, size in self.leading]
        return [
            page.heading(f"What drives {self.subject}"),
            page.paragraph(self.about, "aside"),
            page.section("How far each feature moves it, on average", charts.bars(bars)),
            page.section("What each feature does, on average", sections.curves(self.curves)),
            sections.foldable(
                "The whole model as one formula",
                self.fidelity,
                page.formula(self.formula),
                page.bullets(self.sentences),
                page.paragraph(self.summary),
            ),
        ]


def explain_whole(
    view: View,
    find: Callable[[Samples, Floats], Found],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> ModelExplanation:
    near = view.near
    order = rng.permutation(near.background.shape[1])
    rows, outputs = near.background[:, order], view.usual[order]
    sizes = []
    for at, own in enumerate(rows.T[:_EXPLAINED_ROWS]):
        sizes.append(np.abs(contributions(view, own, rng, _ROWS_FOR_EACH)[0]))
        progress(0.6 * (at + 1) / min(_EXPLAINED_ROWS, len(order)))
    importance = dict(zip(near.places, np.mean(sizes, axis=0).tolist(), strict=True))
    ranked = sorted(importance, key=lambda name: -importance[name])

    # Possible neighbours fill out a small table. They take nothing from the rows that are held out.
    count = max(1, len(order) // _HELD_OUT)
    real = rows[:, count : count + _SAMPLES // 2]
    values = np.hstack([real, near.mix(real, _SAMPLES - real.shape[1], rng)])
    # The real rows weigh as much as all the others.
    weights = np.where(np.arange(_SAMPLES) < real.shape[1], _SAMPLES / real.shape[1] - 1, 1.0)
    shuffled = rng.permutation(_SAMPLES)
    samples = near.samples(values[:, shuffled], weights[shuffled])
    tree = find(samples, view.predict(samples.frame)).chosen
    formula, wording = near.formula(tree), wording_for(near, samples)
    progress(0.8)

    mimicked = formula.evaluate(near.frame(rows[:, :count]))
    agreement = None
    if view.threshold is not None and not is_flat(view.usual[:, view.column]):
        chosen = view.usually_chosen[order[:count]]
        agreement = float(np.mean((mimicked > view.threshold) == chosen))
    plotted = [
        near.features[near.places[name]] for name in ranked[:_MOST_CURVES] if importance[name]
    ]
    return ModelExplanation(
        {name: importance[name] for name in ranked},
        tuple(_curve(view, formula, f, rows[:, :_CURVE_ROWS]) for f in plotted if f.varies),
        formula,
        tuple(wording.sentence(weight, factors) for weight, factors in read_sum(tree) if factors),
        fidelity(mimicked, outputs[:count, view.column], np.ones(count)),
        agreement,
        count,
        view.label,
        view.names[view.column],
        view.scale,
    )


def _curve(view: View, formula: Formula, feature: Feature, rows: Floats) -> Curve:
    grid = curve_grid(feature, formula, held=True, reach=np.inf)
    values = np.tile(rows, len(grid))
    values[view.near.places[feature.name]] = np.repeat(grid, rows.shape[1])
    frame = view.near.frame(values)
    real, mimicked = (
        tuple(line.reshape(len(grid), -1).mean(axis=1).tolist())
        for line in (view.predict(frame), formula.evaluate(frame))
    )
    return Curve(feature.name, curve_values(feature, grid), real, mimicked, None)
