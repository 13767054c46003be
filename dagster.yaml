telemetry:
  enabled: false
nux:
  enabled: false
# Steps log through Dagster's event log. Capturing stdout would mix up partitions that share a process.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
concurrency:
  runs:
    max_concurrent_runs: 8
# A run whose process died is retried. One that failed by itself (a bad key, the budget) is not.
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false
run_monitoring:
  enabled: true
  start_timeout_seconds: 120
  poll_interval_seconds: 15
# The UI still shows every event of a run. This keeps them out of the terminal.
python_logs:
  python_log_level: INFO
# Runs start side by side. One by one, short runs end before the others have begun.
run_queue:
  dequeue_use_threads: true
  dequeue_num_workers: 8
