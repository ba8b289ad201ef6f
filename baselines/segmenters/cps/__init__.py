"""The graph-based segmenters of the papers: cps and mqs."""
