"""Evidence-backed biomarker Q/A datasets from a knowledge graph and PubMed."""
