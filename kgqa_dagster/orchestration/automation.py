"""The schedule and the sensor that spend money. Each asks for one run per stale partition, of its stale assets only."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path
from typing import Any

import dagster as dg

from kgqa_dagster.config import load_project
from kgqa_dagster.errors import KgqaError
from kgqa_dagster.ids import digest
from kgqa_dagster.orchestration import marks, planner, runner, scope
from kgqa_dagster.orchestration.pipeline import Pipeline
from kgqa_dagster.orchestration.steps import SHOW_ALL, STEPS
from kgqa_dagster.step import Step

MAX_RETRIES = 3
PARTITION, TARGET, RECIPE, WORK = "dagster/partition", "kgqa/target", "kgqa/recipe", "kgqa/work"
UNFINISHED = [dg.DagsterRunStatus[name] for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED", "CANCELING")]
Stale = Mapping[planner.Place, str]


def schedule_and_sensor(
    root: Path, job: Any, loaded: Mapping[str, list[str]]
) -> tuple[dg.ScheduleDefinition, dg.SensorDefinition]:
    @dg.schedule(cron_schedule="0 2 * * *", job=job)
    def nightly_update(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Picks up new literature and anything else that is stale or missing. It spends money."""
        try:
            return _requests(context.instance, Pipeline.of(load_project(root)), loaded, edits_only=False)
        except KgqaError as error:
            return dg.SkipReason(str(error))

    @dg.sensor(job=job, minimum_interval_seconds=30)
    def on_edit(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Redoes what an edit to a prompt or to kgqa.yaml made stale. It spends money."""
        try:
            pipeline = Pipeline.of(load_project(root))
            if (recipe := _recipe(pipeline, scope.main_chain(pipeline))) != context.cursor:
                context.update_cursor(recipe)
                return dg.SkipReason("Waiting one tick, in case the editing is not over.")
            return _requests(context.instance, pipeline, loaded, edits_only=True)
        except KgqaError as error:
            return dg.SkipReason(str(error))

    return nightly_update, on_edit


def _requests(
    instance: dg.DagsterInstance, pipeline: Pipeline, loaded: Mapping[str, list[str]], edits_only: bool
) -> list[dg.RunRequest] | dg.SkipReason:
    busy = _busy(instance)  # first, so that a run that ends meanwhile is not taken for work to do
    steps = [step for step in scope.main_chain(pipeline) if step.name in loaded]
    stale = planner.stale(pipeline, steps)
    planner.check_prices(pipeline, stale)
    recipe, requests, skipped = _recipe(pipeline, steps), [], []
    for target in sorted({partition for _, partition in stale if partition} or {partition for _, partition in stale}):
        own = {place: reason for place, reason in stale.items() if place[1] in (target, "")}
        causes = [reason for (_, partition), reason in own.items() if partition == target]
        work = digest(list(own.items()), [STEPS[asset].settings(pipeline.project) for asset, _ in own])
        tags = {TARGET: target or "-", RECIPE: recipe, WORK: work}
        if edits_only and all(map(_is_new_input, [*causes, *(own[place] for place in own if _is_source(place))])):
            skipped.append("New input files are left to the schedule.")
        elif busy & {target, ""} or (busy and not target):
            skipped.append("Runs or backfills are already at work.")
        elif (failures := _failures(instance, tags, own)) > MAX_RETRIES:
            skipped.append(f"{target or 'The run'} failed {failures} times. Mend the cause, or launch `refresh`.")
        else:
            tags["dagster/max_retries"] = str(MAX_RETRIES - failures)
            # As a tag and not as `partition_key`, a relation need not be known to the loaded definitions:
            # the run's own process reads kgqa.yaml again.
            tags |= {PARTITION: target} if target else {}
            key = None if edits_only else tags[TARGET]  # a schedule needs one; a sensor would never repeat it
            requests.append(dg.RunRequest(key, tags=tags, asset_selection=[dg.AssetKey(asset) for asset, _ in own]))
    return requests or dg.SkipReason(" ".join(dict.fromkeys(skipped)) or "Everything is up to date.")


def _is_new_input(reason: str) -> bool:
    return reason == "input files changed" or reason.endswith(" is stale")


def _is_source(place: planner.Place) -> bool:
    return STEPS[place[0]].group == "sources"


def _recipe(pipeline: Pipeline, steps: list[Step]) -> str:
    """All that a user can change to mend a failure: the settings, prompts, input files and code."""
    works = ((step, pipeline.work(step, "")) for step in steps if step not in SHOW_ALL)
    fingerprints = [pipeline.fingerprint(step, work, {}) for step, work in works]
    return digest(pipeline.project.model_dump(mode="json"), fingerprints)


def _busy(instance: dg.DagsterInstance) -> set[str]:
    """The partitions that runs are working on. "" stands for work that may reach any partition."""
    runs = list(instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)))
    lately = datetime.now(UTC) - timedelta(minutes=5)
    recent = instance.get_run_records(dg.RunsFilter(tags={"dagster/will_retry": "true"}, updated_after=lately))
    runs += [one.dagster_run for one in recent if "dagster/auto_retry_run_id" not in one.dagster_run.tags]
    runs = [run for run in runs if run.job_name not in ("trial", marks.JOB)]
    busy = {"" if run.job_name == runner.JOB else run.tags.get(PARTITION, "") for run in runs}
    backfilling = any(backfill.status.name == "REQUESTED" for backfill in instance.get_backfills(limit=20))
    return busy | {""} if backfilling else busy


def _failures(instance: dg.DagsterInstance, tags: Mapping[str, str], stale: Stale) -> int:
    """How many runs in a row, Dagster's own retries among them, were given this same work and did not finish it."""
    incomplete = any("incomplete" in reason for reason in stale.values())
    runs = instance.get_runs(dg.RunsFilter(tags={TARGET: tags[TARGET]}), limit=MAX_RETRIES + 1)

    def in_vain(run: dg.DagsterRun) -> bool:
        return run.tags[RECIPE] == tags[RECIPE] and (incomplete or not run.is_success or run.tags[WORK] == tags[WORK])

    return len(list(takewhile(in_vain, runs)))
