# The MLflow server on the workspace's own store. From the project's root:
#   RNC_USER=$(id -u):$(id -g) docker compose --file docker/compose.yaml up
name: rank-n-contrast

services:
  mlflow:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: cpu
    user: ${RNC_USER:-1000:1000}
    init: true
    # The server has no login, so only this machine may reach it.
    ports: ["127.0.0.1:${RNC_MLFLOW_PORT:-5000}:5000"]
    # At the same path, since the store holds its artifacts' absolute paths.
    volumes:
      - {type: bind, source: .., target: "${PWD}"}
    working_dir: ${PWD}
    environment:
      HOME: /tmp
      USER: mlflow
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --workers=1
      - --backend-store-uri=sqlite:///mlflow.db
      - --artifacts-destination=mlruns/served
