"""What tests and benchmarks share. A test imports from here, never from another test."""
