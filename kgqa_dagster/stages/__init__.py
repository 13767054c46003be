"""The steps of the paper's Figure 1, one module each: tables in, a table out."""
