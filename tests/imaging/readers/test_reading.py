import io

import nibabel
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom.encaps import encapsulate
from pydicom.uid import JPEG2000Lossless, JPEGBaseline8Bit, JPEGLosslessSV1
from support.images import dicom, nifti, save_xray, series, xray

from radline.domain.errors import ImageError
from radline.imaging.cpr_rag.phantoms import draw_phantom
from radline.imaging.readers.radiographs import read_radiograph
from radline.imaging.readers.resampling import hounsfield
from radline.imaging.readers.volumes import read_volume

PIXELS = xray(["Effusion"])
UNITS = draw_phantom(["Medical material", "Hiatal hernia"], np.random.default_rng(0))[::4, ::2, ::2]


def packed(form, syntax, **options):
    file = io.BytesIO()
    PIL.Image.fromarray(PIXELS).save(file, form, **options)
    return encapsulate([file.getvalue()]), syntax


def picture(path, pixels, mode=None, **options):
    image = PIL.Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(path, **options)
    return path


def turned(path):
    exif = PIL.Image.Exif()
    exif[274] = 6
    return picture(path, np.rot90(PIXELS), exif=exif)


FORMS = {
    "16 bits": lambda d: picture(d / "a.png", PIXELS.astype(np.uint16) * 257),
    "12 bits in 16": lambda d: picture(d / "a.png", PIXELS.astype(np.uint16) * 16),
    "RGBA": lambda d: picture(d / "a.PNG", PIXELS, "RGBA"),
    "JPEG": lambda d: picture(d / "a.jpg", PIXELS, quality=100),
    "turned by its EXIF": lambda d: turned(d / "a.png"),
    "DICOM with no suffix": lambda d: dicom(
        d / "IM1", PIXELS.astype(np.uint16) * 16, BodyPartExamined="CHEST"
    ),
    "MONOCHROME1": lambda d: dicom(d / "a.dcm", 255 - PIXELS, photometric="MONOCHROME1"),
    "DICOM JPEG": lambda d: dicom(d / "a.dcm", PIXELS, packed("JPEG", JPEGBaseline8Bit, quality=100)),
    "DICOM JPEG 2000": lambda d: dicom(
        d / "a.dcm", PIXELS, packed("JPEG2000", JPEG2000Lossless, no_jp2=True)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_xray_gives_the_same_pixels(form, tmp_path):
    plain = read_radiograph(picture(tmp_path / "plain.png", PIXELS)).pixels
    assert np.abs(read_radiograph(FORMS[form](tmp_path)).pixels - plain).max() < 0.02


def test_the_window_of_a_dicom_is_applied(tmp_path):
    pixels = read_radiograph(dicom(tmp_path / "a.dcm", PIXELS, WindowCenter=110, WindowWidth=20)).pixels
    assert (pixels[PIXELS < 100] == 0).all()
    assert (pixels[PIXELS > 120] == 1).all()


def cut(path):
    path.write_bytes(path.read_bytes()[:-2000])
    return path


def text_file(path):
    path.write_text("no image")
    return path


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda d: dicom(d / "a.dcm", PIXELS, Modality="CT"), "it is a CT"),
        (lambda d: nifti(d / "a.nii.gz", UNITS), "it is a CT"),
        (lambda d: dicom(d / "a.dcm", PIXELS, Modality="MR"), "modality is MR"),
        (lambda d: dicom(d / "a.dcm", PIXELS, BodyPartExamined="LEG"), "names LEG"),
        (lambda d: dicom(d / "a.dcm", PIXELS, StudyDescription="XR KNEE 2 VIEWS"), "another part"),
        (lambda d: cut(dicom(d / "a.dcm", PIXELS)), "damaged"),
        (lambda d: cut(dicom(d / "a.dcm", PIXELS, packed("JPEG", JPEGBaseline8Bit, quality=100))), "damaged"),
        (lambda d: dicom(d / "a.dcm", PIXELS, packed("JPEG", JPEGLosslessSV1)), "pip install"),
        (lambda d: cut(save_xray(d / "a.png")), "damaged"),
        (lambda d: cut(picture(d / "a.jpg", PIXELS, quality=100)), "damaged"),
        (lambda d: picture(d / "a.png", PIXELS * 0), "blank"),
        (lambda d: picture(d / "a.png", np.zeros((9500, 9500), bool)), "million pixels"),
        (lambda d: text_file(d / "a.png"), "not a DICOM, PNG or JPEG"),
        (lambda d: d / "none.png", "no such file"),
    ],
)
def test_what_is_not_a_chest_xray_is_refused(make, reason, tmp_path):
    with pytest.raises(ImageError, match=reason):
        read_radiograph(make(tmp_path))


@settings(max_examples=200)
@given(
    st.sampled_from(["DICOM JPEG", "DICOM JPEG 2000", "JPEG", "16 bits"]), st.randoms(use_true_random=False)
)
def test_a_corrupted_file_is_read_or_refused_and_nothing_else(tmp_path_factory, form, random):
    path = FORMS[form](tmp_path_factory.mktemp("corrupt"))
    data = bytearray(path.read_bytes())
    for _ in range(4):
        data[random.randrange(128, 900)] = random.randrange(256)
    path.write_bytes(data)
    try:
        pixels = read_radiograph(path).pixels
    except ImageError:
        return
    assert 0 == pixels.min() < pixels.max() == 1


def test_a_series_and_a_nifti_of_one_scan_agree_and_are_rescaled_once(tmp_path):
    scan, other = read_volume(series(tmp_path / "s", UNITS)), read_volume(nifti(tmp_path / "a.nii.gz", UNITS))
    assert scan.pixels.shape == (64, 256, 256)
    assert np.abs(scan.pixels - other.pixels).max() < 1e-5
    assert hounsfield(scan.pixels)[32, 0, 0] == -1000
    assert hounsfield(scan.pixels)[40, 105:115, 130:140].mean() == pytest.approx(60, abs=10)  # the heart
    assert (
        scan.pixels[:32, :80, 128:].max() == 1 > scan.pixels[:32, :80, :128].max()
    )  # metal, upper left front
    assert scan.warnings == ()


@pytest.mark.parametrize("axes", ["RAS", "LPS", "ASL", "IRP"])
def test_any_stored_orientation_and_scaling_gives_the_same_scan(axes, tmp_path):
    plain, io = nibabel.load(nifti(tmp_path / "a.nii", UNITS)), nibabel.orientations
    stored = plain.as_reoriented(io.ornt_transform(io.io_orientation(plain.affine), io.axcodes2ornt(axes)))
    scaled = nibabel.Nifti1Image((np.asarray(stored.dataobj) + 1100) * 2, stored.affine)
    scaled.header.set_slope_inter(0.5, -1100)
    nibabel.save(scaled, tmp_path / "b.nii.gz")
    assert (
        np.abs(read_volume(tmp_path / "b.nii.gz").pixels - read_volume(tmp_path / "a.nii").pixels).max()
        < 1e-4
    )


def test_a_scout_beside_the_series_is_passed_over(tmp_path):
    series(series(tmp_path / "s", UNITS), UNITS[:1], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    assert read_volume(tmp_path / "s").warnings == ()


def test_a_scan_with_little_lung_is_read_with_a_warning(tmp_path):
    belly = np.where(UNITS > -950, np.maximum(UNITS, 40), UNITS)
    assert "little lung" in read_volume(nifti(tmp_path / "a.nii", belly)).warnings[0]


def with_a_cut_slice(folder):
    cut(next(series(folder, UNITS).iterdir()))
    return folder


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda d: save_xray(d / "a.png"), "X-ray"),
        (lambda d: dicom(d / "a.dcm", PIXELS), "X-ray"),
        (lambda d: nifti(d / "a.nii", UNITS[:1]), "scout"),
        (lambda d: series(d / "s", UNITS[:2], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]), "scout"),
        (lambda d: series(d / "s", UNITS, [*range(8), *range(9, 17)]), "gap of 2 mm"),
        (lambda d: series(d / "s", UNITS, [*range(15), 3]), "one position"),
        (
            lambda d: series(series(d / "s", UNITS, PatientID="1"), UNITS, PatientID="2"),
            "more than one patient",
        ),
        (lambda d: next(series(d / "s", UNITS).iterdir()), "give the folder"),
        (lambda d: with_a_cut_slice(d / "s"), "damaged"),
        (lambda d: cut(nifti(d / "a.nii.gz", UNITS)), "damaged"),
        (lambda d: nifti(d / "a.nii", UNITS + 1024), "Hounsfield"),
        (lambda d: nifti(d / "a.nii", UNITS - 1024), "Hounsfield"),
        (lambda d: d, "no DICOM image"),
    ],
)
def test_what_is_not_a_whole_ct_is_refused(make, reason, tmp_path):
    with pytest.raises(ImageError, match=reason):
        read_volume(make(tmp_path))
