"""Pictures as plain data, and the two ways to paint them: matplotlib and a canvas."""
