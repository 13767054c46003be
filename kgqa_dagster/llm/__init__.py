"""The one way to call a model: prompts, ledger, budget, pacing, batches and the embedded model."""
