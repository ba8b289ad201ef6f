"""The default matcher: linear models on hashed n-grams under small networks."""
