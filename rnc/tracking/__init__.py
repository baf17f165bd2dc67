"""MLflow, behind a process of its own."""
