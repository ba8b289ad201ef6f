"""Forums to records, by site recipe."""
