"""AgeDB: the age of well-known people in photographs."""
