"""How rows become a model's samples, also where a built-in dataset's reader made those that trained it."""

from collections.abc import Callable

from rnc.datasets.table.paths import is_path
from rnc.datasets.table.settings import STORED_SIZE
from rnc.datasets.table.sheet import Sheet
from rnc.errors import UserError
from rnc.model import ModelSpec
from rnc.store import ImageFiles, SignalFiles, StoreInfo

_MAX_WINDOWS = 1024
_CELLS_THAT_SHOW_PATHS = 20


def input_info(spec: ModelSpec, column: str | None, sheet: Callable[[], Sheet]) -> StoreInfo:
    """With the files named in `column`. If neither that nor the model names one, `sheet()` shows it."""
    info = spec.info
    if info.modality == "table":
        if column:
            raise UserError("This model reads columns of features, not files. Leave `input` out.")
        return info
    files = info.files or _prepared_files(spec, column, sheet())
    return info.model_copy(update={"files": files.model_copy(update={"column": column or files.column})})


def _prepared_files(spec: ModelSpec, column: str | None, sheet: Sheet) -> ImageFiles | SignalFiles:
    column = sheet.column(column, "`input`") if column else _path_column(sheet)
    if not (shape := spec.info.signal_shape):
        return ImageFiles(column=column, stored_size=max(STORED_SIZE, spec.views.size))
    if (raw := sheet.cells[column].astype(str).str.lower().str.endswith(".edf")).any():
        raise sheet.error(
            column,
            raw,
            f"is a raw recording, and this model knows only those that preparing {spec.info.dataset} cleaned "
            f"and scaled. Give such signals as .npy arrays of [{shape[0]} channels, steps].",
        )
    return SignalFiles(
        column=column, max_windows=_MAX_WINDOWS, centres=(0,) * shape[0], scales=(1,) * shape[0]
    )


def _path_column(sheet: Sheet) -> str:
    filled = {
        str(name): cells[cells != ""].head(_CELLS_THAT_SHOW_PATHS) for name, cells in sheet.cells.items()
    }
    found = [name for name, cells in filled.items() if len(cells) and is_path(cells)]
    if len(found) != 1:
        raise UserError(f"{sheet.name} has {len(found)} columns of paths, not one. Name it in `input`.")
    return found[0]
