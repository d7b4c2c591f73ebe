import pytest

from morphology.bands import by_nearness_to_r, wavelength_um

# Pivot or effective wavelengths from the instruments' handbooks, in microns.
PUBLISHED = {
    **{"u": 0.355, "SDSS-g": 0.469, "r": 0.617, "HSC-I2": 0.773, "DECAM_z": 0.926, "Ks": 2.159, "V": 0.551},
    **{"F275W": 0.271, "F435W": 0.433, "ACS_F814W": 0.805, "F850LP": 0.903, "f105w": 1.055, "F160W": 1.537},
    **{"F090W": 0.901, "F277W": 2.776, "F444W": 4.402, "F470N": 4.708, "F770W": 7.64, "F1800W": 17.98},
    **{"VIS": 0.718, "NIR_J": 1.367, "DES_G": 0.481, "W1": 3.35, "NB0816": 0.818, "r.00000": 0.617},
    **{"F200LP": 0.497, "F350LP": 0.585, "F600LP": 0.747, "F785LP": 0.869, "F1042M": 1.02, "F170W": 0.183},
    **{"F150LP": 0.161, "F150W2": 1.672, "FQ889N": 0.889, "UVOT_W1": 0.258, "MIPS24": 23.59, "Gaia_G": 0.622},
}


@pytest.mark.parametrize(("band", "published"), PUBLISHED.items())
def test_wavelengths_are_those_of_the_handbooks(band, published):
    assert wavelength_um(band) == pytest.approx(published, rel=0.07)


def test_pivots_that_a_name_gives_only_roughly():
    pivots = {"F110W": 1.1534, "F160W": 1.5369, "F555W": 0.531, "F225W": 0.2372, "F250W": 0.2716, "F475X": 0.494}
    pivots |= {"F410M": 4.08, "HST_F410M": 0.4107, "F1065C": 10.6, "F378": 0.377, "J0378": 0.377, "F0660": 0.6614}
    assert {band: wavelength_um(band) for band in pivots} == pytest.approx(pivots, rel=0.006)


@pytest.mark.parametrize("band", ["", "CLEAR", "mock", "2", "F000W"])
def test_an_unknown_name_has_no_wavelength(band):
    assert wavelength_um(band) is None


def test_the_nearest_to_r_comes_first():
    assert by_nearness_to_r(["mock", "F444W", "F115W", "F200W"]) == ["F115W", "F200W", "F444W", "mock"]
    assert by_nearness_to_r(["R", *"ugriz"])[0] == "r"
