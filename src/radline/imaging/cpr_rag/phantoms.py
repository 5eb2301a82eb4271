"""Draws a chest from ellipsoids, with a plain lesion for each label, to exercise the pipeline."""

from collections.abc import Callable, Collection

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

SHAPE, SPACING_MM = (64, 160, 160), (4.7, 2.2, 2.2)
Mask = NDArray[np.bool_]
Point = tuple[float, float, float]
_AIR, _LUNG, _HAZE, _FAT, _FLUID, _MUSCLE, _BLOOD, _BONE, _METAL = (
    -1000,
    -820,
    -480,
    -100,
    0,
    45,
    60,
    750,
    2500,
)


class _Chest:
    """Places run from -1 to 1: head to foot, front to back, right to left."""

    def __init__(self, labels: Collection[str], random: np.random.Generator) -> None:
        self.labels, self.random, self.units = labels, random, np.full(SHAPE, _AIR, np.float32)
        scales, shifts = random.uniform(0.94, 1.06, 3), random.uniform(-0.04, 0.04, 3)
        self.z, self.y, self.x = np.ix_(
            *(
                (np.linspace(-1, 1, n, dtype=np.float32) - d) / k
                for n, k, d in zip(SHAPE, scales, shifts, strict=True)
            )
        )
        self.heart_size = random.uniform(1.35, 1.5) if "Cardiomegaly" in labels else random.uniform(0.9, 1.05)
        self.lungs = self.ball((0, 0, -0.4), (0.9, 0.48, 0.33)) | self.ball((0, 0, 0.4), (0.9, 0.48, 0.33))
        self.lungs &= ~self.heart(1.25)

    def ball(self, centre: Point, radii: Point | float) -> Mask:
        radii = radii if isinstance(radii, tuple) else (radii, radii, radii)
        z, y, x = (
            ((axis - c) / r) ** 2 for axis, c, r in zip((self.z, self.y, self.x), centre, radii, strict=True)
        )
        inside: Mask = z + (y + x) < 1
        return inside

    def pipe(self, y: float, x: float, radius: float, top: float = -2, bottom: float = 2) -> Mask:
        inside: Mask = ((self.y - y) ** 2 + (self.x - x) ** 2 < radius**2) & (
            (self.z > top) & (self.z < bottom)
        )
        return inside

    def heart(self, scale: float = 1) -> Mask:
        size = self.heart_size * scale
        return self.ball((0.3, -0.14, 0.07), (0.3 * scale, 0.2 * size, 0.22 * size))

    def spot(self, top: float = -0.55, bottom: float = 0.55) -> Point:
        """Somewhere well inside a lung."""
        between = self.random.uniform
        return between(top, bottom), between(-0.15, 0.25), self.random.choice([-1, 1]) * between(0.38, 0.55)

    def blotches(self, grain: float) -> Mask:
        coarse = self.random.standard_normal([round(n / grain) + 2 for n in (SHAPE[0] * 1.4, *SHAPE[1:])])
        patches: Mask = ndimage.zoom(coarse.astype(np.float32), np.divide(SHAPE, coarse.shape), order=1) > 0.1
        return patches

    def paint(self, where: Mask, value: float) -> None:
        self.units[np.broadcast_to(where, SHAPE)] = value

    def in_lung(self, where: Mask, value: float) -> None:
        self.paint(where & self.lungs, value)

    def draw(self) -> NDArray[np.int16]:
        self.paint(self.ball((0, 0, 0), (9, 0.72, 0.92)), _FAT)
        self.paint(self.ball((0, 0, 0), (9, 0.62, 0.84)), _MUSCLE)
        self.paint(self.ball((0, -0.05, 0), (9, 0.42, 0.2)), _FAT)
        self.paint(self.heart(1.25), _FAT)
        self.paint(self.lungs, _LUNG + self.random.uniform(-25, 25))
        for _ in range(24):
            z, y, x = self.spot()
            self.in_lung(self.pipe(y, x, 0.012, z - 0.3, z + 0.3), -150)  # vessels
        self.paint(self.heart(), _BLOOD)
        self.paint(self.pipe(0.25, 0.1, 0.07, -0.5), _BLOOD)  # aorta
        self.paint(self.pipe(0, 0, 0.05, bottom=-0.2), _AIR)  # trachea
        self.paint(self.pipe(0.47, 0, 0.11), 400)  # spine
        for label, lesion in _LESIONS.items():
            if label in self.labels:
                lesion(self)
        blurred = ndimage.gaussian_filter(self.units, (0, 0.6, 0.6))
        noisy = blurred + self.random.standard_normal(SHAPE, np.float32) * self.random.uniform(8, 16) * (
            blurred > _AIR + 1
        )
        return noisy.round().astype(np.int16)


def _mosaic(chest: _Chest) -> None:
    chest.in_lung(chest.blotches(16), -680)


def _emphysema(chest: _Chest) -> None:
    chest.in_lung(chest.blotches(3) & (chest.z < chest.random.uniform(-0.3, 0)), _AIR)


def _ground_glass(chest: _Chest) -> None:
    for _ in range(chest.random.integers(3, 6)):
        chest.in_lung(chest.ball(chest.spot(), (0.25, 0.17, 0.15)), _HAZE)


def _septa(chest: _Chest) -> None:
    mesh = (np.cos(chest.x * 70) > 0.7) | (np.cos(chest.y * 70) > 0.7)
    chest.in_lung(mesh & (chest.z > chest.random.uniform(0.1, 0.3)), -350)


def _scars(chest: _Chest) -> None:
    streaks = np.cos((np.abs(chest.x) + chest.y * chest.random.uniform(0.6, 1.2)) * 45) > 0.75
    chest.in_lung(streaks & (chest.z < chest.random.uniform(-0.55, -0.45)), -50)


def _atelectasis(chest: _Chest) -> None:
    _, y, x = chest.spot()
    chest.in_lung(chest.ball((0.4, y, x), (0.4, 0.04, 0.35)), _MUSCLE)


def _consolidation(chest: _Chest) -> None:
    chest.in_lung(
        chest.ball(chest.spot(-0.2, 0.4), (0.35, 0.2, 0.17)) & ~(chest.blotches(2) & chest.blotches(2)),
        _MUSCLE,
    )


def _nodules(chest: _Chest) -> None:
    for _ in range(chest.random.integers(5, 10)):
        chest.in_lung(chest.ball(chest.spot(), (0.09, 0.055, 0.055)), 120)


def _airways(chest: _Chest, lumen: float, wall: float) -> None:
    for _ in range(6):
        z, y, x = chest.spot(-0.2, 0.2)
        chest.in_lung(chest.pipe(y, x, lumen + wall, z - 0.25, z + 0.25), _FLUID)
        chest.in_lung(chest.pipe(y, x, lumen, z - 0.25, z + 0.25), _AIR)


def _effusion(chest: _Chest) -> None:
    side = chest.random.choice([-1, 0, 1])
    chest.in_lung((chest.y > chest.random.uniform(0.18, 0.28)) & (chest.x * side >= 0), _FLUID)


def _coronary_calcium(chest: _Chest) -> None:
    for x in (-0.03, 0.16):
        chest.paint(chest.pipe(-0.14 - 0.15 * chest.heart_size, x, 0.035, 0.1, 0.5), _BONE)


def _nodes(chest: _Chest) -> None:
    for x in (-0.1, 0.1, 0):
        chest.paint(
            chest.ball((chest.random.uniform(-0.55, -0.35), -0.14 - 0.14 * (x == 0), x), (0.3, 0.07, 0.07)),
            90,
        )


def _hernia(chest: _Chest) -> None:
    chest.paint(chest.ball((0.75, 0.15, -0.03), (0.3, 0.16, 0.16)), _MUSCLE)
    chest.paint(chest.ball((0.75, 0.13, -0.03), (0.25, 0.11, 0.11)), _AIR)


_LESIONS: dict[str, Callable[[_Chest], None]] = {
    "Mosaic attenuation pattern": _mosaic,
    "Emphysema": _emphysema,
    "Lung opacity": _ground_glass,
    "Interlobular septal thickening": _septa,
    "Pulmonary fibrotic sequela": _scars,
    "Atelectasis": _atelectasis,
    "Consolidation": _consolidation,
    "Pleural effusion": _effusion,
    "Bronchiectasis": lambda chest: _airways(chest, 0.055, 0.015),
    "Peribronchial thickening": lambda chest: _airways(chest, 0.018, 0.03),
    "Lung nodule": _nodules,
    "Pericardial effusion": lambda chest: chest.paint(chest.heart(1.25) & ~chest.heart(1.05), _FLUID),
    "Coronary artery wall calcification": _coronary_calcium,
    "Arterial wall calcification": lambda chest: chest.paint(
        chest.pipe(0.25, 0.1, 0.085, -0.5, 0.6) & ~chest.pipe(0.25, 0.1, 0.06), _BONE
    ),
    "Lymphadenopathy": _nodes,
    "Hiatal hernia": _hernia,
    "Medical material": lambda chest: chest.paint(chest.ball((-0.5, -0.6, 0.35), (0.15, 0.04, 0.12)), _METAL),
}
"""In painting order: diffuse lesions first, so that they hide no small one. Cardiomegaly is drawn earlier."""


def draw_phantom(labels: Collection[str], random: np.random.Generator) -> NDArray[np.int16]:
    """A scan that shows the labels, in Hounsfield units."""
    return _Chest(labels, random).draw()
