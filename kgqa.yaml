# The sample project: model-written passages and the embedded model, so it needs no key.
graph:
  path: kgqa_dagster/sample/kg.csv
  relations: [drug_protein, disease_protein, indication]
literature:
  source: files
  paths: [kgqa_dagster/sample/passages.jsonl]
models:
  small: {local: HuggingFaceTB/SmolLM2-1.7B-Instruct}
roles: {writer: small, critic: small, judge: small}
benchmark:
  models: [small]
