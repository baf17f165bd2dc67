"""From params.yaml to the runs that its studies need. Nothing here imports torch."""
