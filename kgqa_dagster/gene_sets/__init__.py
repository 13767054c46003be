"""Gene set summarization, with enrichment statistics behind every term."""
