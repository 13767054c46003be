"""What leaves the project: the report, exports and review sheets."""
