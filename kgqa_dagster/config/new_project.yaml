graph:
  path: https://dataverse.harvard.edu/api/access/datafile/6180620  # PrimeKG, about 1 GB, downloaded once
  # `kgqa relations` lists the others
  relations: [disease_protein, drug_protein, phenotype_protein, exposure_disease]
literature:
  source: eutils            # searches PubMed. For local files: `source: files` and `paths: [pubmed/]`
  email:                    # yours, so that NCBI can write to you before it blocks your address
  api_key_env: NCBI_API_KEY # if that variable is set, 10 requests a second instead of 3
  synonyms:
    - https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz
    - https://purl.obolibrary.org/obo/mondo.obo
    - https://purl.obolibrary.org/obo/hp.obo
  max_edges: 75             # per relation, counting only edges that have an abstract
  max_abstracts_per_edge: 2
  max_searches: 1000        # per relation
models:
  main: {model: gpt-6-luna, api_key_env: OPENAI_API_KEY}
roles: {writer: main, critic: main, judge: main}
benchmark:
  models: [main]
  max_items: 200            # per relation
budget_usd: 5               # the project's total, over all runs
gene_sets:                  # for `kgqa genes`; downloaded when first used
  ontology: https://purl.obolibrary.org/obo/go/go-basic.obo
  annotations: https://current.geneontology.org/annotations/gaf/HUMAN-uniprot.gaf.gz
  gene_info: https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz
