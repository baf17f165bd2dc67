"""Running a stage in a container, when RNC_ENGINE is set."""
