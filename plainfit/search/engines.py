"""The engines by name: the one place that tells them apart, and that makes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from plainfit.problem.options import check_choice
from plainfit.problem.settings import SearchSettings
from plainfit.search.analysis import Analysis
from plainfit.search.evolution.engine import ValidatedSearch
from plainfit.search.multiclass import MARK as CLASSES_MARK
from plainfit.search.multiclass import MulticlassAnalysis, MulticlassSearch
from plainfit.search.paper.decision_trees import PaperTreeSearch
from plainfit.search.paper.engine import PaperSearch
from plainfit.search.paper.settings import GENERATIONS, POPULATION, paper_settings
from plainfit.search.pipeline_engine import PipelineSearch
from plainfit.search.protocol import Engine
from plainfit.search.template.engine import MARK, TemplateSearch


@dataclass(frozen=True)
class Method:
    """What there is to know of an engine before one is made."""

    # From the options that were chosen. It fills in the rest, and refuses what it cannot honour.
    settings: Callable[..., SearchSettings]
    # Of an engine that ends by itself: its steps, and the candidates in each.
    generations: int = 0
    population: int = 0


_METHODS = {
    "default": Method(SearchSettings),
    "paper": Method(paper_settings, GENERATIONS, POPULATION),
}


def method_of(engine: str) -> Method:
    return _METHODS[check_choice("preset", engine, tuple(_METHODS))]


def make_engine(
    engine: str, analysis: Analysis, *, seed: int | None, checkpoint: bytes = b"", n_jobs: int = 1
) -> Engine:
    """A checkpoint is carried on as if unbroken, or with a seed is branched off from."""
    if isinstance(analysis, MulticlassAnalysis):
        make = partial(make_engine, engine, n_jobs=n_jobs)
        return MulticlassSearch(analysis, make, seed, checkpoint)
    checkpoint = b"" if checkpoint.startswith(CLASSES_MARK) else checkpoint  # Two classes are left.
    if engine == "paper":
        kind = PaperTreeSearch if analysis.problem.forms == ("tree",) else PaperSearch
        return kind.restore(analysis, checkpoint) if checkpoint else kind(analysis, seed=seed or 0)
    if not analysis.pipeline.evolves:
        return PipelineSearch(analysis)
    if analysis.problem.settings.template:
        return TemplateSearch(analysis, seed=seed, n_jobs=n_jobs, checkpoint=checkpoint)
    checkpoint = b"" if checkpoint.startswith(MARK) else checkpoint  # The template was dropped.
    return ValidatedSearch(analysis, seed=seed, n_jobs=n_jobs, checkpoint=checkpoint)
