"""How far annotators agree: kappa, alpha, their intervals and the report."""
