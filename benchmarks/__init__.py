"""Speed, measured. Run `python -m benchmarks`, or name some sections after it."""
