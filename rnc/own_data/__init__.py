"""What `rnc fit`, `rnc predict`, the estimator and the MLflow flavour share."""
