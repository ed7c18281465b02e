"""Small dense linear algebra, on the stack."""
