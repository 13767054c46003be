"""The knowledge graph: its nodes, edges and names."""
