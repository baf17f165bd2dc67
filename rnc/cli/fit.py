"""`rnc fit`"""

import argparse
from pathlib import Path
from typing import Any

from rnc.cli._options import add_spelling, given

_COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COLUMN --out DIR [options]"
    parser.add_argument("data", type=Path, metavar="DATA", help="a CSV or TSV file with a header")
    parser.add_argument("--target", required=True, help="the column to predict, or several", **_COLUMNS)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new folder for the model")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is in DIR")
    parser.add_argument(
        "--compare", action="store_true", help="also train with an L1 loss and the same compute"
    )

    add = parser.add_argument_group("columns").add_argument
    add("--input", metavar="COLUMN", help="paths of images, EDF or .npy files, to use in place of features")
    add("--features", help="use only these (default: all but the targets and identifiers)", **_COLUMNS)
    add("--ignore", help="never use these", **_COLUMNS)
    add("--categorical", help="numbers that stand for categories", **_COLUMNS)
    add("--group", metavar="COLUMN", help="rows that share its value, such as a patient's, stay in one split")
    add("--split", metavar="COLUMN", help="holds train, val or test for each row")
    add("--val-share", type=float, metavar="SHARE", help="the rows that select the model (default: 0.15)")
    add("--test-share", type=float, metavar="SHARE", help="the rows that are held out (default: 0.15)")

    add = parser.add_argument_group("files that --input names").add_argument
    add("--channels", nargs="+", metavar="NAME", help="of EDF files (default: those that all have)")
    add("--window", type=int, metavar="STEPS", help="the length that recordings are cut into")
    add("--max-windows", type=int, metavar="N", help="of a recording, from its start (default: 64)")
    add("--max-bad-share", type=float, metavar="SHARE", help="of the files may be unreadable (default: 0.05)")

    add = parser.add_argument_group("training (default: chosen from the data)").add_argument
    add("--encoder", metavar="NAME", help="for images, any timm model with pretrained weights, or fine_cnn")
    add("--epochs", type=int, metavar="N", help="passes over the training rows")
    add("--size", type=int, metavar="N", help="a view's side in pixels, or its length in time steps")
    add("--seed", type=int, metavar="N", help="of the split and the training (default: 0)")
    add_spelling(parser)


def run(arguments: argparse.Namespace) -> None:
    from rnc.datasets.table.settings import Roles

    roles = Roles.parse(given(arguments, Roles.model_fields))

    from rnc.own_data.destination import Destination

    destination = Destination(arguments.out, arguments.overwrite, "--overwrite")

    from rnc.own_data.fitting import fit_file

    wishes = given(arguments, ("encoder", "epochs", "size", "seed"))
    fit_file(arguments.data, roles, wishes, destination, compare=arguments.compare)
