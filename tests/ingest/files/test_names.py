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
            {"inverse variance": "ls-0591m305-invvar-g", "mask": "ls-0591m305-maskbits"},
        ),
        ("005.stk.y.unconv", "005.stk", "y", {"weight": "005.stk.y.unconv.wt", "mask": "005.stk.y.unconv.mask"}),
        ("M51_r", "M51", "r", {"psf": "psf_M51_r", "variance": "M51_r_var"}),
        ("ceers-f444w-clear_drc_sci", "ceers", "F444W", {"weight": "ceers-f444w-clear_drc_wht"}),
        ("1497p015_ac51-w1-int-3", "1497p015_ac51", "W1", {"sigma": "1497p015_ac51-w1-unc-3"}),
        (
            "2-cutout-HSC-I-9813-pdr2_dud",
            "2-pdr2_dud",
            "HSC-I",
            {"psf": "2-psf-calexp-pdr2_dud-HSC-I-9813-4,6-150.1-2.6"},
        ),
        (
            "EUC_MER_BGSUB-MOSAIC-NIR-Y_TILE102044185-3EA2F5_20241021T041200.630008Z_00.00",
            "TILE102044185",
            "NIR_Y",
            {
                "sigma": "EUC_MER_MOSAIC-NIR-Y-RMS_TILE102044185-8BF2FC_20241021T010718.207983Z_00.00",
                "mask": "EUC_MER_MOSAIC-NIR-Y-FLAG_TILE102044185-A61C42_20241021T010718.208008Z_00.00",
            },
        ),
        ("DES0151+0001_r2624p01_Y", "DES0151+0001_r2624p01", "Y", {}),
        ("ls-1800p020-image-W1", "ls-1800p020-image", "W1", {"inverse variance": "ls-1800p020-invvar-W1"}),
        ("M51_NIR_J", "M51", "NIR_J", {"sigma": "M51_rms_NIR_J"}),
        ("M51_irac_ch1", "M51", "irac_ch1", {}),
        ("AIS_104_sg17-fd-int", "AIS_104_sg17", "FUV", {}),
        (
            "SPITZER_I2_4416768_0000_7_E8348771_maic",
            "4416768",
            "IRAC2",
            {"sigma": "SPITZER_I2_4416768_0000_7_A42446624_munc"},
        ),
        ("NGC4254.phot.1", "NGC4254", "IRAC1", {"weight": "NGC4254.phot.1_wt"}),
        ("Leo_I", "Leo_I", None, {}),
        ("deep_sky", "deep_sky", None, {}),
    ],
)
def test_archives_file_names(image, galaxy, band, companions):
    paths = [
        Path(f"/d/{stem}.fits") for stem in (image, *companions.values(), "copsf_5.1_30.4", "005.stk.y.unconv.num")
    ]
    (row,), unused = rows_of_files(paths, Path("/d"))
    assert (galaxy_name(row.image.path, None), parse_name(row.image.path).band) == (galaxy, band)
    assert {parse_name(file.path).role: file.path.stem for file in row.files[1:]} == companions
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
