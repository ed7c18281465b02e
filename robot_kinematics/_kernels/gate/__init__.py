"""The part of the gate that runs inside a compiled control step."""
