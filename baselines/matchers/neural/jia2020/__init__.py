"""The neural matchers of Jia et al. (ECAI 2020)."""
