"""`show`: finds records, and prints or draws them."""
