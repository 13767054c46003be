"""Benchmarking models on the dataset: multiple-choice items, answers, verdicts and scores."""
