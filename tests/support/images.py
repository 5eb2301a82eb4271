"""Drawn X-rays and scans, as files of each format."""

import nibabel
import numpy as np
import PIL.Image
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from support import write_csv

FINDINGS = ("Effusion", "Cardiomegaly")
TINY_QRAD = """
from dataclasses import replace
from radline.imaging.qrad import generation, train
train.RECIPES["paper"] = replace(train.RECIPES["paper"], width=32, layers=1)
generation.LONGEST_TEXT = 16
"""
"""Code for another process: it shrinks the paper's decoder, and cuts an untrained one's rambling short."""


def xray(labels=(), seed=0):
    """Two dark lungs and a heart, 96 pixels across."""
    random = np.random.default_rng(seed)
    y, x = np.ogrid[-1:1:96j, -1:1:96j]
    x = x + random.uniform(-0.05, 0.05)
    pixels = np.full((96, 96), 170.0)
    lungs = ((np.abs(x) - 0.45) / 0.35) ** 2 + (y / 0.8) ** 2 < 1
    pixels[lungs & ((y < 0.1) | (x > 0) | ("Effusion" not in labels))] = 50
    pixels[(x - 0.15) ** 2 + (y - 0.2) ** 2 < (0.45 if "Cardiomegaly" in labels else 0.2) ** 2] = 220
    return (pixels + random.normal(0, 8, pixels.shape)).clip(0, 255).astype(np.uint8)


def save_xray(path, labels=(), seed=0):
    PIL.Image.fromarray(xray(labels, seed)).save(path)
    return path


def xray_manifest(folder, count=48, header=("image", "patient_id", "labels", "split"), **columns):
    """`columns` are functions of a row's labels."""
    folder.mkdir(exist_ok=True)
    rows = []
    for number in range(count):
        labels = [name for bit, name in enumerate(FINDINGS) if number >> bit & 1]
        cells = {
            "image": save_xray(folder / f"{number}.png", labels, number).name,
            "patient_id": f"patient-{number}",
            "labels": "|".join(labels) or "No Finding",
            "split": "test" if number >= count - 8 else "train",
            **{name: cell(labels) for name, cell in columns.items()},
        }
        rows.append([cells[name] for name in header])
    return write_csv(folder / "manifest.csv", rows, header)


def dicom(path, pixels, syntax=None, photometric="MONOCHROME2", **header):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.SOPClassUID, data.Modality = CTImageStorage, "DX"
    data.set_pixel_data(pixels, photometric, pixels.itemsize * 8)
    for name, value in header.items():
        setattr(data, name, value)
    if syntax:
        data.PixelData, data.file_meta.TransferSyntaxUID = syntax
        data["PixelData"].is_undefined_length, data["PixelData"].VR = True, "OB"
    data.save_as(path, enforce_file_format=True)
    return path


def series(folder, units, positions=None, **header):
    """`units` run head to foot, front to back, right to left. The files are named out of order."""
    folder.mkdir(exist_ok=True)
    shared = {
        "Modality": "CT",
        "SeriesInstanceUID": generate_uid(),
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "RescaleSlope": 1,
        "RescaleIntercept": -1024,
        **header,
    }
    for number, (plane, depth) in enumerate(
        zip(units, positions or range(0, -5 * len(units), -5), strict=True)
    ):
        name = f"{shared['SeriesInstanceUID'][-6:]}-{number * 37 % 101}.dcm"
        stored = (plane.clip(-1024) + 1024).astype(np.uint16)
        is_coronal = shared["ImageOrientationPatient"] == [1, 0, 0, 0, 0, -1]
        dicom(
            folder / name,
            stored,
            ImagePositionPatient=[0, -depth, 0] if is_coronal else [0, 0, depth],
            **shared,
        )
    return folder


def nifti(path, units):
    nibabel.save(nibabel.Nifti1Image(units.T, np.diag([-2, -2, -5, 1])), path)
    return path
