"""The nodes on a simulated arm, and a tour of them."""
