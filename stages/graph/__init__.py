"""From params.yaml to the lists in runs.yaml and the job file of every stage."""
