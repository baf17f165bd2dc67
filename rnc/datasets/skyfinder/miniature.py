"""A generated SkyFinder: a zip for each of three cameras and the 87-column table, with the real dirt."""

import csv
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from rnc.datasets._drawing import COLDEST, HOTTEST, placeholder, scene, truncated

# Each camera's folder inside its zip, its offset from UTC in hours, and its mean temperature.
CAMERAS = {
    1093: ("1093", -5, 12.0),
    4795: ("home/mihail/mypages/rpmihail/skyfinder/images/4795", -8, 16.0),
    8438: ("8438", 1, 8.0),
}
HEADER = (
    "Filename,CamId,Year,hoiem_MCR,hoiem_Accuracy,svetlana2010_MCR,svetlana2010_Accuracy,tcwc_MCR,"
    "tcwc_Accuracy,Date,Latitude,Longitude,Month,Day,Timezone,Hour,Min,TempM,TempI,DewPtM,DewPtI,Hum,WspdM,"
    "WspdI,WgustM,WgustI,WDirD,WDirE,VisM,VisI,PressureM,PressureI,WindChillM,WindChillI,HeatIndexM,"
    "HeatIndexI,PrecipM,PrecipI,Conds,Icon,Fog,Rain,Snow,Hail,Thunder,Tornado,Metar,dirty,daylight,night,"
    "sunrisesunset,dawndusk,sunny,clouds,fog,storm,snow,warm,cold,busy,beautiful,flowers,spring,summer,"
    "autumn,winter,glowing,colorful,dull,rugged,midday,dark,bright,dry,moist,windy,rain,ice,cluttered,"
    "soothing,stressful,exciting,sentimental,mysterious,boring,gloomy,lush"
)
_FRAMES_A_DAY = 3
# What is wrong with the frames that each camera has beyond its share of `size`.
_DIRT = {1093: ["sentinel", "no row"], 4795: ["blank", "no image"], 8438: ["truncated", "truncated"]}
_GAPS: dict[str, dict[str, object]] = {"sentinel": {"TempM": -9999}, "blank": {"TempM": "", "TempI": ""}}


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` usable frames. The reader's `cameras` must be among 1093, 4795 and 8438."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "complete_table_with_mcr.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, HEADER.split(","), restval="0")
        table.writeheader()
        for place, (camera, (inner, offset, mean)) in enumerate(CAMERAS.items()):
            kinds = rng.permutation(["usable"] * len(range(place, size, len(CAMERAS))) + _DIRT[camera])
            with zipfile.ZipFile(folder / f"{camera}.zip", "w") as archive:
                for kind, (local, degrees) in zip(kinds, _weather(len(kinds), mean, rng), strict=True):
                    name, image = (
                        f"{local - timedelta(hours=offset):%Y%m%d_%H%M%S}.jpg",
                        scene(degrees, camera, rng),
                    )
                    if kind != "no image":
                        data = truncated(image) if kind == "truncated" else image
                        archive.writestr(zipfile.ZipInfo(f"{inner}/{name}"), data, zipfile.ZIP_DEFLATED)
                    if kind != "no row":
                        table.writerow(_row(name, camera, local, offset, degrees) | _GAPS.get(kind, {}))
    with zipfile.ZipFile(folder / "skyfinder_masks.zip", "w") as archive:
        for camera in CAMERAS:
            archive.writestr(zipfile.ZipInfo(f"skyfinder_masks/{camera}.png"), placeholder())


def _weather(frames: int, mean: float, rng: np.random.Generator) -> Iterator[tuple[datetime, float]]:
    """Local times on days spread over at least a year, each with its temperature."""
    step = max(1, 365 * _FRAMES_A_DAY // frames)
    for frame in range(frames):
        day, part = divmod(frame, _FRAMES_A_DAY)
        hour = (part + rng.random()) * 24 / _FRAMES_A_DAY
        degrees = mean - 15 * np.cos(2 * np.pi * day * step / 365) - 4 * np.cos(2 * np.pi * (hour - 3) / 24)
        local = datetime(2013, 1, 1) + timedelta(days=day * step, seconds=int(hour * 3600))
        yield local, round(float(np.clip(degrees + rng.normal(0, 3), COLDEST, HOTTEST)), 1)


def _row(name: str, camera: int, local: datetime, offset: int, degrees: float) -> dict[str, object]:
    matlab_day = (local - datetime(1, 1, 1)) / timedelta(days=1) + 367
    return {
        "Filename": name,
        "CamId": camera,
        "Date": f"{matlab_day:.6f}",
        "Year": local.year,
        "Month": local.month,
        "Day": local.day,
        "Timezone": offset,
        "Hour": local.hour,
        "Min": local.minute,
        "TempM": degrees,
        "TempI": round(degrees * 1.8 + 32, 1),
        "WindChillM": -999,
        "Conds": "Partly Cloudy",
        "Metar": "GENERATED, not an observation",
    }
