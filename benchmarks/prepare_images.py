"""Preparing images beside a serial Pillow loop, and how time and memory grow with the dataset.

The frames are generated 640 x 480 JPEGs in SkyFinder's layout, stored at 256 px. The loop decodes each one,
scales it and writes a JPEG of the same quality to one file, once with Pillow's default filter (bicubic) and
once with the one nearest to our area average (box). Ours is the whole stage in a fresh process, with its
imports, workers, store and card. Memory is the peak over all its processes.
"""

import io
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.timing import best_times
from rnc.datasets.agedb.miniature import write_encrypted_zip
from rnc.prepare.archive import Files

FRAMES, DISTINCT = 1600, 16
STAGE = """
import sys
from pathlib import Path
from rnc.datasets.skyfinder.reader import read
from rnc.datasets.skyfinder.settings import Settings
from rnc.prepare.build import prepare
source, out = map(Path, sys.argv[1:])
prepare(read(source, Settings(cameras=[1])), out / "store.h5", out / "card", max_bad_share=0, generated=True)
"""


def frame(rng: np.random.Generator) -> bytes:
    """Noise at every scale, which compresses about as a photograph does."""
    pixels = np.zeros((480, 640, 3))
    for side in (4, 16, 64, 256):
        noise = Image.fromarray(rng.integers(0, 256, (side * 3 // 4, side, 3), np.uint8))
        pixels += np.array(noise.resize((640, 480), Image.Resampling.BICUBIC)) / 4
    Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def write_source(folder: Path, frames: list[bytes], count: int) -> Path:
    (folder / "1").mkdir(parents=True)
    names = [f"{datetime(2013, 1, 1) + timedelta(hours=n):%Y%m%d_%H%M%S}.jpg" for n in range(count)]
    for number, name in enumerate(names):
        if number < len(frames):
            (folder / "1" / name).write_bytes(frames[number])
        else:
            (folder / "1" / name).hardlink_to(folder / "1" / names[number % len(frames)])
    (folder / "labels.csv").write_text("Filename,CamId,TempM\n" + "".join(f"{name},1,10\n" for name in names))
    return folder


def pillow_loop(source: Path, out: Path, resampling: Image.Resampling) -> float:
    start = time.perf_counter()
    with out.open("wb") as file:
        for path in sorted(source.glob("1/*.jpg")):
            image = Image.open(path).convert("RGB").resize((341, 256), resampling)
            image.save(file, "JPEG", quality=90)
    return time.perf_counter() - start


def ours(source: Path, out: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-c", STAGE, source, out]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as stage:
        while stage.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [stage, *stage.children(recursive=True)]))
            time.sleep(0.1)
        if stage.returncode:
            sys.exit(stage.stderr.read())
    return time.perf_counter() - start, peak / 1e6


def decryption(path: Path, frames: list[bytes]) -> None:
    write_encrypted_zip(path, [(str(n), data) for n, data in enumerate(frames)], b"password")
    files, megabytes = Files(path), sum(map(len, frames)) / 1e6
    with zipfile.ZipFile(path) as archive:
        jobs = {
            "zipfile": lambda: [archive.read(name, b"password") for name in files.names],
            "ours": lambda: [files.member(name).read(b"password") for name in files.names],
        }
        seconds = best_times(jobs, 0, rounds=2)
    rates = ", ".join(f"{name} {megabytes / duration:.1f} MB/s" for name, duration in seconds.items())
    print(f"encrypted zip, one core: {rates}: {seconds['zipfile'] / seconds['ours']:.0f}x")


def main() -> None:
    rng = np.random.default_rng(0)
    frames = [frame(rng) for _ in range(DISTINCT)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source, loops = write_source(folder / "loop", frames, FRAMES), {}
        for name in ("BICUBIC", "BOX"):
            loops[name] = FRAMES / pillow_loop(source, folder / "loop.bin", Image.Resampling[name])
            print(f"serial Pillow loop, {name}: {loops[name]:.0f} images/s")
        for count in (FRAMES, 10 * FRAMES):
            seconds, memory = ours(write_source(folder / str(count), frames, count), folder / "out")
            rate = count / seconds
            ratios = ", ".join(f"{rate / loop:.1f}x {name}" for name, loop in loops.items())
            print(f"ours, {count:,} frames: {seconds:.1f} s, {memory:.0f} MB, {rate:.0f} images/s: {ratios}")
        decryption(folder / "locked.zip", frames)


if __name__ == "__main__":
    main()
