"""Keeps each partition's `up_to_date` check true, so that nothing looks up to date after an edit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.storage.asset_check_execution_record import AssetCheckPartitionInfo

from kgqa_dagster.orchestration.checks import UP_TO_DATE
from kgqa_dagster.orchestration.planner import Place
from kgqa_dagster.orchestration.runner import NO_RETRY, QUIET
from kgqa_dagster.step import Step

JOB = "mark_stale"


def shown_now(instance: dg.DagsterInstance, steps: Sequence[Step]) -> Sequence[AssetCheckPartitionInfo]:
    """Ask this before working out what is stale, or a table that is made in between would be marked."""
    keys = [dg.AssetCheckKey(dg.AssetKey(step.name), UP_TO_DATE) for step in steps]
    return instance.event_log_storage.get_asset_check_partition_info(keys)


def correct(instance: dg.DagsterInstance, marks: Sequence[AssetCheckPartitionInfo], stale: Mapping[Place, str]) -> None:
    """Dagster stores only one result of a partition's check outside runs, so corrections get a short run."""
    if not (corrections := list(_corrections(instance, marks, stale))):
        return

    @dg.op(out={})
    def report_checks() -> Iterator[Any]:
        yield from corrections

    @dg.job(name=JOB, description="Records which partitions are stale. It calls no model.")
    def job() -> None:
        report_checks()

    job.execute_in_process(QUIET, instance, tags=NO_RETRY)


def _corrections(
    instance: dg.DagsterInstance, marks: Sequence[AssetCheckPartitionInfo], stale: Mapping[Place, str]
) -> Iterator[dg.AssetCheckEvaluation]:
    for shown in marks:
        asset, partition = shown.check_key.asset_key, shown.partition_key
        reason = stale.get((asset.path[0], partition or ""), "")
        if shown.latest_execution_status.name != ("SUCCEEDED" if reason else "FAILED"):
            continue  # it is right already, or a run is about to report it
        wanted = dg.AssetRecordsFilter(asset, asset_partitions=[partition] if partition else None)
        for made in instance.fetch_materializations(wanted, limit=1).records:
            yield dg.AssetCheckEvaluation(
                asset,
                UP_TO_DATE,
                passed=not reason,
                severity=dg.AssetCheckSeverity.WARN,
                description=reason,
                partition=partition,
                target_materialization_data=AssetCheckEvaluationTargetMaterializationData(
                    storage_id=made.storage_id, run_id=made.run_id, timestamp=made.timestamp
                ),
            )
