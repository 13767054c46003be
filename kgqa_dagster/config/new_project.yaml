graph:
  path: kg.csv
  relations: [drug_protein, disease_protein]
literature:
  source: files
  paths: [abstracts.jsonl]
  max_edges: 100            # per relation
  max_abstracts_per_edge: 3
models:
  main: {model: gpt-6-luna, api_key_env: OPENAI_API_KEY}
roles: {writer: main, critic: main, judge: main}
benchmark:
  models: [main]
  max_items: 200            # per relation
budget_usd: 5               # the project's total, over all runs
