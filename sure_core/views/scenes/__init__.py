"""From a system, a schedule or an array to its picture."""
