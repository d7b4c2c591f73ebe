from pathlib import Path

import pytest

from ingest.files.folders import rows_of_files
from ingest.files.names import galaxy_name, parse_name, role_and_label


@pytest.mark.parametrize(
    ("image", "galaxy", "band", "companions"),
    [
        ("2114_F115W_sci", "2114", "F115W", {"sigma": "2114_F115W_sigma"}),
        ("2114_F115Wsci", "2114", "F115W", {"sigma": "2114_F115Wsigma"}),
        ("a2744_f105w_v1.0_drz", "a2744_v1.0", "F105W", {"weight": "a2744_f105w_v1.0_wht"}),
        ("cutout_5.1_-30.4", "cutout_5.1_-30.4", None, {"psf": "copsf_5.1_-30.4"}),
        (
            "ls-0591m305-image-g",
            "ls-0591m305-image",
            "g",
            {"weight": "ls-0591m305-invvar-g", "mask": "ls-0591m305-maskbits"},
        ),
        ("005.stk.y.unconv", "005.stk", "y", {"weight": "005.stk.y.unconv.wt", "mask": "005.stk.y.unconv.mask"}),
        ("M51_r", "M51", "r", {"psf": "psf_M51_r", "variance": "M51_r_var"}),
        ("deep_sky", "deep_sky", None, {}),
    ],
)
def test_archives_file_names(image, galaxy, band, companions):
    paths = [
        Path(f"/d/{stem}.fits") for stem in (image, *companions.values(), "copsf_5.1_30.4", "005.stk.y.unconv.num")
    ]
    (row,), unused = rows_of_files(paths, Path("/d"))
    assert (galaxy_name(row.image.path, None), parse_name(row.image.path).band) == (galaxy, band)
    assert {column: getattr(row, column).path.stem for column in companions} == companions
    assert unused == paths[-2:]


def test_a_psf_is_shared_only_by_the_images_that_its_name_covers():
    stems = ("a_F115W", "b_F115W", "psf_F115W", "b_psf", "c_F115W_psf")
    rows, _ = rows_of_files([Path(f"/d/{stem}.fits") for stem in stems], Path("/d"))
    assert [[file.path.stem for file in row.nearby] for row in rows] == [["psf_F115W"], ["b_psf", "psf_F115W"]]


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("NIR_J_RMS", ("sigma", "NIR_J")),
        ("PSF_G", ("psf", "G")),
        ("INV_VAR", ("inverse variance", "")),
        ("G_INV_VAR", ("inverse variance", "G")),
        ("VAR_POISSON", ("other", "")),
        ("F200W", (None, "F200W")),
    ],
)
def test_extensions_names(name, meaning):
    assert role_and_label(name) == meaning
