"""The expert questionnaire: a blind sheet goes out, and ratings come back."""
