"""`rnc predict`"""

import argparse
import sys
from pathlib import Path

from rnc.cli._options import add_spelling, given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="a model's folder")
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a CSV or TSV file; it needs no target column"
    )
    parser.add_argument("--input", metavar="COLUMN", help="the column of paths (default: as in training)")
    parser.add_argument(
        "--head", metavar="NAME", help="of a model with several (default: validation's choice)"
    )
    add_spelling(parser)


def run(arguments: argparse.Namespace) -> None:
    from rnc.datasets.table.settings import Spelling
    from rnc.device import choose_device
    from rnc.model import Model
    from rnc.own_data.output import write_csv
    from rnc.own_data.predictor import Predictor

    spelling = Spelling.parse(given(arguments, Spelling.model_fields))
    predictor = Predictor(Model.load(arguments.model).to(choose_device()), arguments.head)
    inputs, predictions = predictor.predict_file(arguments.data, spelling, arguments.input)
    for note in filter(None, [*inputs.notes, predictor.why_no_interval()]):
        print(note, file=sys.stderr)
    write_csv(sys.stdout, inputs.sheet.cells, predictor.table(predictions))
