"""The paper's comparison of six context levels."""
