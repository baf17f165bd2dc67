"""The `rnc` command."""
