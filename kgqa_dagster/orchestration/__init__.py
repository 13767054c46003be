"""Runs the steps on Dagster: assets, the IO manager, the planner and the runner."""
