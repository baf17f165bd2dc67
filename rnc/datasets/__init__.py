"""One package per dataset, each with settings, download, reader and miniature."""
