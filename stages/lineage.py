"""From each stage's origin to the stages behind each result."""

from typing import Any

from rnc.download.addresses import shown

_INPUTS = ("store", "start", "rate")


def lineage(origins: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """`results`: each measured model with the names of all stages behind it. `stages`: their origins."""
    maker = {origin["paths"]["out"]: name for name, origin in origins.items()}

    def behind(path: str) -> list[str]:
        paths = origins[maker[path]]["paths"]
        return [*(name for key in _INPUTS if key in paths for name in behind(paths[key])), maker[path]]

    results, stages = [], {}
    for name, origin in origins.items():
        settings, paths = dict(origin["settings"]), origin["paths"]
        for entry in settings.pop("entries", ()):
            used = behind(f"{paths['models']}/{entry['model']}" if entry["model"] else paths["store"])
            results.append(
                {
                    "study": entry["study"],
                    "dataset": origin["data"]["dataset"],
                    "method": entry["method"],
                    "setting": entry.get("setting", "default"),
                    "seed": entry["seed"],
                    "stages": list(dict.fromkeys([*used, name])),
                }
            )
        if "options" in settings:
            settings["options"] = {key: _without_token(value) for key, value in settings["options"].items()}
        stages[name] = origin | {"settings": settings}
    return {"results": results, "stages": stages}


def _without_token(value: Any) -> Any:
    """Results get shared, and an address may be signed."""
    return shown(value) if isinstance(value, str) and "://" in value else value
