"""The pipeline's stages. `python -m stages JOB` runs one; dvc.yaml says when."""
