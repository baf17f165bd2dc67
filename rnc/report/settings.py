"""What the report is told about the run."""

from rnc.settings import Settings


class Context(Settings):
    profile: str
    # Datasets run with the paper's data and protocol. Only these are shown beside published numbers.
    paper_protocol: tuple[str, ...] = ()
    # Plain text on how it was run.
    notes: tuple[str, ...] = ()
