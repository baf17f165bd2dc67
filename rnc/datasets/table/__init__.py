"""A user's own dataset, described by one CSV or TSV file. docs/data-files.md has the rules."""
