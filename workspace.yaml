load_from:
  - python_module: kgqa_dagster.definitions
