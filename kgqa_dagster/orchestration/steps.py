"""The list of steps, each after its inputs. A step that is listed here is an asset."""

from collections.abc import Iterable

from kgqa_dagster.benchmark.ablation import steps as ablation
from kgqa_dagster.benchmark.answers import model_answers
from kgqa_dagster.benchmark.items import mcq_items
from kgqa_dagster.benchmark.judge import verdicts
from kgqa_dagster.benchmark.scores import benchmark_scores
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.gene_sets import steps as gene_sets
from kgqa_dagster.graph.primekg import primekg
from kgqa_dagster.literature.articles import articles
from kgqa_dagster.literature.mentions import mentions
from kgqa_dagster.mediator import steps as mediator
from kgqa_dagster.publish import steps as publish
from kgqa_dagster.stages.classify import classified_abstracts
from kgqa_dagster.stages.edges import primekg_edges
from kgqa_dagster.stages.extract import entities
from kgqa_dagster.stages.grade_qa import grades
from kgqa_dagster.stages.grade_summary import summary_grades
from kgqa_dagster.stages.retrieve import abstracts
from kgqa_dagster.stages.select import qa_dataset
from kgqa_dagster.stages.summarize import summaries
from kgqa_dagster.stages.write_qa import qa_pairs
from kgqa_dagster.step import Step

MAIN_CHAIN = [
    primekg,
    articles,
    mentions,
    primekg_edges,
    abstracts,
    classified_abstracts,
    entities,
    summaries,
    summary_grades,
    qa_pairs,
    grades,
    qa_dataset,
    mcq_items,
    model_answers,
    verdicts,
    benchmark_scores,
]
SHOW_ALL = publish.STEPS  # these show whatever other tables exist, so they come last
STEPS = {step.name: step for step in (*MAIN_CHAIN, *ablation.STEPS, *gene_sets.STEPS, *mediator.STEPS, *SHOW_ALL)}


def with_upstream(names: Iterable[str]) -> list[Step]:
    """The named steps (or groups of steps) and all that they need, in running order. By default the main chain."""
    wanted = set()
    for name in names or [step.name for step in (*MAIN_CHAIN, *SHOW_ALL)]:
        found = {step.name for step in STEPS.values() if step.name == name}
        found = found or {step.name for step in STEPS.values() if step.group == name}
        if not found:
            raise KgqaError(f"There is no asset `{name}`. The assets are: {', '.join(STEPS)}.")
        wanted |= found
    for step in reversed(STEPS.values()):
        if step.name in wanted:
            wanted.update(step.inputs)
    return [step for step in STEPS.values() if step.name in wanted]
