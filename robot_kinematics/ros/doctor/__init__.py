"""Says what would keep an arm from moving."""
