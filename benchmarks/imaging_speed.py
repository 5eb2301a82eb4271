"""Times classification against the bare encoder, retrieval in a large index, and the reading of a large CT.

Usage: imaging_speed.py CXR_MODEL XRAY_FOLDER
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nibabel
import numpy as np
import torch

import radline
from radline.imaging.cpr_rag.phantoms import draw_phantom
from radline.imaging.cpr_rag.retrieval import Query, Retriever, Search
from radline.imaging.labels.ct_rate import LABELS
from radline.imaging.precedents import Entry, Precedents
from radline.imaging.readers.radiographs import read_radiograph

BATCH, BATCHES, INDEXED = 16, 8, 25_000
READ_A_SCAN = """
import re, sys, pathlib
from radline.imaging.readers.volumes import read_volume
read_volume(pathlib.Path(sys.argv[1]))
print(int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def seconds(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


@torch.inference_mode()
def classification(folder: str, images: Path) -> None:
    """Turn about, so that both meet the same machine. Only classification pays for reading the files."""
    model = radline.load_image_model("cxr", radline.Settings(cxr_model=folder))
    paths, bare, whole = sorted(images.iterdir()), [], []
    for start in range(0, BATCH * (BATCHES + 1), BATCH):
        batch = paths[start : start + BATCH]
        pixels = torch.stack([model.encoder.resized(read_radiograph(p).pixels) for p in batch]).to(
            model.device
        )
        bare.append(seconds(lambda x: model.encoder.backbone(x.expand(-1, 3, -1, -1))[0].cpu(), pixels))
        whole.append(seconds(radline.classify_cxr, batch, model))
    encoder, ours = (BATCH * BATCHES / sum(times[1:]) for times in (bare, whole))
    classes = len(model.config.classes)
    print(
        f"{classes} classes: {ours:.1f} images a second, {ours / encoder:.0%} of the encoder's {encoder:.1f}"
    )


def retrieval() -> None:
    random = np.random.default_rng(0)
    labels = [tuple(name for name in LABELS if random.random() < 0.2) for _ in range(INDEXED)]
    entries = [
        Entry(case=str(n), patient=f"{n:016}", labels=own, texts=("",) * 5) for n, own in enumerate(labels)
    ]
    retriever = Retriever(Precedents(entries, random.standard_normal((INDEXED, 5, 256), np.float32)), 1)
    queries = [
        Query(random.standard_normal((5, 256), np.float32), dict.fromkeys(LABELS, 0.3), [f"{n:016}"])
        for n in range(101)
    ]
    times = [seconds(retriever.retrieve, [query], Search()) for query in queries][1:]
    slow = statistics.quantiles(times, n=20)[-1] * 1000
    print(f"Retrieval among {INDEXED:,}: {slow:.0f} ms at the 95th percentile")


def large_scan() -> None:
    small = draw_phantom([], np.random.default_rng(0))
    large = small[
        np.ix_(*(np.arange(new) * old // new for old, new in zip(small.shape, (600, 512, 512), strict=True)))
    ]
    with tempfile.TemporaryDirectory() as folder:
        nibabel.save(
            nibabel.Nifti1Image(large.T, np.diag([-1, -1, -1, 1])), path := Path(folder, "large.nii.gz")
        )
        started = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", READ_A_SCAN, path], text=True).strip()
    print(f"A 512 x 512 x 600 scan: {peak} MB at the peak, {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    classification(sys.argv[1], Path(sys.argv[2]))
    retrieval()
    large_scan()
