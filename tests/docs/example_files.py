"""Generated stand-ins for the files that the manual's examples name."""

from tests.report.made_up import pair, runs

WRITERS = {
    "findings.h5": lambda path: runs(pair(5, 4)).save(path),
}
