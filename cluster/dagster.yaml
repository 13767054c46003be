# A project's dagster.yaml for several machines. See docs/cluster.md.
telemetry:
  enabled: false
storage:
  postgres:
    postgres_url: {env: KGQA_DAGSTER_URL}  # postgresql+psycopg2://user@host/dagster
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: KGQA_REDIS_URL}
    backend: {env: KGQA_REDIS_URL}
    default_queue: dagster
concurrency:
  runs:
    max_concurrent_runs: 8  # the --runs of all workers together
run_monitoring:
  enabled: true
  start_timeout_seconds: 3600  # includes the wait for a free worker
  poll_interval_seconds: 60
