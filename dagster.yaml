telemetry:
  enabled: false
# Steps log through Dagster's event log. Capturing stdout would mix up partitions that share a process.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
