"""Controls joined to scenes."""
