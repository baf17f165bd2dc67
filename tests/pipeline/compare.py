"""`python -m tests.pipeline.compare A B` lists the outputs that differ between two checkouts' runs."""

import filecmp
import sys
from pathlib import Path

# Origins and provenance.json name the commit and the machine, so they are meant to differ.
_OUTPUTS = (
    "data/{}",
    "outputs/{}/jobs",
    "outputs/{}/rates",
    "outputs/{}/models",
    "outputs/{}/findings",
    "results/{}",
)


def outputs(root, profile):
    files = (file for folder in _OUTPUTS for file in (root / folder.format(profile)).rglob("*"))
    return {
        str(file.relative_to(root)) for file in files if file.is_file() and file.name != "provenance.json"
    }


def differences(first, second, profile="smoke"):
    """The files that only one has, or whose bytes differ, and how many were compared."""
    names = outputs(first, profile) | outputs(second, profile)
    assert f"results/{profile}/results.csv" in names, f"Neither has run the profile {profile}."
    _, unequal, missing = filecmp.cmpfiles(first, second, sorted(names), shallow=False)
    return sorted(unequal + missing), len(names)


if __name__ == "__main__":
    different, count = differences(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
    print(*different, f"{len(different)} of {count} files differ.", sep="\n")
    sys.exit(bool(different))
