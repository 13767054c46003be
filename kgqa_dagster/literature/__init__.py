"""The literature: where abstracts come from, and which nodes they mention."""
