import io
import warnings

import imagecodecs
import nibabel
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import dcmread
from pydicom.encaps import encapsulate
from pydicom.uid import (
    HTJ2K,
    MPEG4HP41,
    JPEG2000Lossless,
    JPEGBaseline8Bit,
    JPEGExtended12Bit,
    JPEGLosslessSV1,
    JPEGLSLossless,
)
from support.images import dicom, nifti, save_xray, series, xray

from radline.domain.errors import ImageError
from radline.imaging.cpr_rag.phantoms import draw_phantom
from radline.imaging.readers.files import decoding
from radline.imaging.readers.radiographs import read_frontal, read_radiograph
from radline.imaging.readers.resampling import hounsfield
from radline.imaging.readers.volumes import read_volume

PIXELS = xray(["Effusion"])
UNITS = draw_phantom(["Medical material", "Hiatal hernia"], np.random.default_rng(0))[::4, ::2, ::2]
BELLY = np.where(
    np.maximum.accumulate(UNITS > -400, 2) & np.maximum.accumulate(UNITS[..., ::-1] > -400, 2)[..., ::-1],
    40,
    UNITS,
)
CORONAL = [1, 0, 0, 0, 0, -1]


def packed(form, syntax, **options):
    file = io.BytesIO()
    PIL.Image.fromarray(PIXELS).save(file, form, **options)
    return encapsulate([file.getvalue()]), syntax


DEEP_JPEGS = {
    JPEGExtended12Bit: lambda pixels: imagecodecs.jpeg8_encode(pixels, level=100, bitspersample=12),
    JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(
        pixels, lossless=True, predictor=1, bitspersample=16
    ),
    JPEGLSLossless: imagecodecs.jpegls_encode,
}


def deep(folder, syntax, kept=None):
    pixels = PIXELS.astype(np.uint16) * 16
    frame = DEEP_JPEGS[syntax](pixels)[:kept]
    return dicom(folder / "a.dcm", pixels, (encapsulate([frame]), syntax), BitsStored=12, HighBit=11)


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
    "DICOM 12-bit JPEG": lambda d: deep(d, JPEGExtended12Bit),
    "DICOM lossless JPEG": lambda d: deep(d, JPEGLosslessSV1),
    "DICOM JPEG-LS": lambda d: deep(d, JPEGLSLossless),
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
        (lambda d: dicom(d / "a.dcm", PIXELS, packed("JPEG", HTJ2K)), "pip install"),
        (lambda d: dicom(d / "a.dcm", PIXELS, packed("JPEG", MPEG4HP41)), "MPEG-4.*export it"),
        *((lambda d, syntax=syntax: deep(d, syntax, kept=-2000), "damaged") for syntax in DEEP_JPEGS),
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
    st.sampled_from([form for form in FORMS if "JPEG" in form or form == "16 bits"]),
    st.randoms(use_true_random=False),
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


def test_readers_that_overlap_keep_warnings_in_and_then_restore_them():
    with warnings.catch_warnings(record=True, action="always") as shown:
        first, second = decoding(), decoding()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        warnings.warn("a header's value", stacklevel=1)
        second.__exit__(None, None, None)
        warnings.warn("the program's own", stacklevel=1)
    assert [str(warning.message) for warning in shown] == ["the program's own"]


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


@pytest.fixture(scope="module")
def chest(tmp_path_factory):
    return read_volume(series(tmp_path_factory.mktemp("chest"), UNITS)).pixels


@pytest.mark.parametrize("syntax", [JPEGLosslessSV1, JPEGLSLossless])
def test_a_compressed_series_of_signed_values_gives_the_same_scan(syntax, chest, tmp_path):
    for path in series(tmp_path / "s", UNITS).iterdir():
        data = dcmread(path)
        frame = DEEP_JPEGS[syntax]((data.pixel_array.astype(np.int16) - 1024).view(np.uint16))
        data.PixelData, data.file_meta.TransferSyntaxUID = encapsulate([frame]), syntax
        data.PixelRepresentation, data.RescaleIntercept = 1, 0
        data["PixelData"].is_undefined_length, data["PixelData"].VR = True, "OB"
        data.save_as(path)
    assert np.array_equal(read_volume(tmp_path / "s").pixels, chest)


@pytest.mark.parametrize(
    ("units", "step", "header"),
    [
        (np.concatenate([UNITS[-4:], BELLY, BELLY]), 5, {}),  # an abdomen, with the bases of the lungs
        (UNITS[6:10].repeat(5, axis=0), 1, {}),  # thin slices of the heart
        (UNITS.transpose(1, 0, 2)[::4], 5, {"ImageOrientationPatient": CORONAL, "PixelSpacing": [5, 0.8]}),
    ],
)
def test_the_chests_series_is_chosen_over_a_longer_one(units, step, header, chest, tmp_path):
    series(tmp_path / "s", UNITS, SeriesNumber=3, BodyPartExamined="ABDOMEN")
    series(tmp_path / "s", units, range(0, -step * len(units), -step), BodyPartExamined="ABDOMEN", **header)
    scan = read_volume(tmp_path / "s")
    assert np.array_equal(scan.pixels, chest)
    assert scan.warnings == (
        "The folder has 2 series; series 3 with 16 slices was read, as the fullest view of the lungs.",
    )


def test_of_whole_views_of_the_chest_the_finest_is_read_and_a_broken_one_is_named(tmp_path):
    series(tmp_path / "s", UNITS[::2], range(0, -80, -10), SeriesNumber=2)
    series(tmp_path / "s", UNITS, SeriesNumber=3)
    series(tmp_path / "s", UNITS.repeat(2, axis=0), [*range(8), *range(9, 33)], SeriesNumber=4)
    chosen, passed_over = read_volume(tmp_path / "s").warnings
    assert "series 3 with 16 slices was read" in chosen
    assert "series 4 with 32 slices, which may be the chest's: the series has a gap" in passed_over


@pytest.mark.parametrize(
    ("units", "header"),
    [
        (UNITS[:1], {"ImageOrientationPatient": CORONAL}),
        (UNITS[:1], {"ImageOrientationPatient": None}),
        (UNITS[:2, :40], {}),
        (UNITS[:1], {"ImageType": ["DERIVED", "SECONDARY", "REFORMATTED"]}),
    ],
)
def test_a_reference_image_within_the_series_is_passed_over(units, header, chest, tmp_path):
    series(tmp_path / "reference", units, SeriesInstanceUID="1.2.3", **header)
    series(tmp_path / "slices", UNITS, SeriesInstanceUID="1.2.3")
    assert np.array_equal(read_volume(tmp_path).pixels, chest)


def test_a_scan_with_little_lung_is_read_with_a_warning(tmp_path):
    assert "little lung" in read_volume(nifti(tmp_path / "a.nii", BELLY)).warnings[0]


def in_two_sizes(folder):
    series(folder / "upper", UNITS, SeriesInstanceUID="1.2.3")
    series(folder / "lower", UNITS[:8, :40], range(-80, -120, -5), SeriesInstanceUID="1.2.3")
    return folder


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
        (in_two_sizes, "differ in orientation or size"),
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


def test_a_side_view_is_read_with_a_warning_but_is_not_for_training(tmp_path):
    path = dicom(tmp_path / "a.dcm", PIXELS, ViewPosition="LL")
    assert "side view" in read_radiograph(path).warnings[0]
    with pytest.raises(ImageError, match="side view"):
        read_frontal(path)
