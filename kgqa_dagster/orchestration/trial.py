"""The job `trial`: the main chain on a few edges, into `data/trial/`. It shares only the ledger with full runs."""

import shutil
from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from kgqa_dagster.config import need
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.files import lock
from kgqa_dagster.orchestration import checks, planner, scope
from kgqa_dagster.orchestration.assets import funnel, make
from kgqa_dagster.orchestration.metadata import describe
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import with_upstream
from kgqa_dagster.step import by_relation
from kgqa_dagster.store import Store, Table, catalog


class Trial(dg.Config):
    max_edges: int = Field(default=5, gt=0, description="Edges per relation.")
    relations: list[str] = Field(default=[], description="By default, the first relation in kgqa.yaml.")
    select: str = Field(default="qa_dataset", description="The last asset to make, such as benchmark_scores.")


@dg.op(required_resource_keys={"pipeline"})
def small_trial(context: dg.OpExecutionContext, config: Trial) -> None:
    full: Pipeline = context.resources.pipeline
    try:
        with lock(full.store.root / "trial.lock"):
            for event in _run(full, config, context):
                context.log_event(event)
    except KgqaError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


@dg.job
def trial() -> None:
    """Tries the prompts on a few edges. The full tables stay as they are, and a full run reuses the replies."""
    small_trial()


def _smaller(full: Pipeline, config: Trial) -> Pipeline:
    project, known = full.project, by_relation(full.project)
    if unknown := set(config.relations) - set(known):
        raise KgqaError(f"`{min(unknown)}` is not under graph.relations in kgqa.yaml, which has: {', '.join(known)}.")
    literature = need(project.literature, "literature")
    capped = literature.model_copy(update={"max_edges": min(config.max_edges, literature.max_edges)})
    small = project.with_relations(config.relations or known[:1]).model_copy(update={"literature": capped})
    return Pipeline(small, Store(full.store.root / "trial"))


def _run(full: Pipeline, config: Trial, context: dg.OpExecutionContext) -> Iterator[dg.AssetMaterialization]:
    small, steps = _smaller(full, config), with_upstream([config.select])
    if not set(steps) <= set(scope.main_chain(small)):
        raise KgqaError(f"A trial makes assets of the main chain that kgqa.yaml sets up, not `{config.select}`.")
    shutil.rmtree(small.store.root, ignore_errors=True)
    planner.check_prices(small, planner.stale(small, steps))
    stale_in_full = planner.stale(full, [step for step in steps if step.group == "sources"])
    tables: dict[planner.Place, Table] = {}
    for step in steps:
        for partition in small.partitions(step):
            place, sources = (step.name, partition), small.sources(step, partition)
            if step.group == "sources" and place not in stale_in_full and (table := full.store.current(*place)):
                tables[place] = table
                continue
            inputs = {name: [tables[name, one] for one in ones] for name, ones in sources.items()}
            tables[place], results = make(small, step, partition, inputs, context.log.info)
            if message := checks.broken(step, tables[place], results):
                raise KgqaError(message)
            small.store.point_at(tables[place])
            shown = describe(tables[place], funnel(small, step, partition))
            yield dg.AssetMaterialization(["trial", step.name], f"Trial: {step.name} {partition}", shown)
    catalog.publish(small.store, lambda: list(tables.values()), keep=full.project.state)
