"""What the engine can't read from source."""
