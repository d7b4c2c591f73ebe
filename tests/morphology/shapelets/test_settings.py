import subprocess
import sys

import pytest

from morphology.errors import InvalidInputError
from morphology.shapelets.settings import ShapeletSettings


@pytest.mark.parametrize("spelling", ["2 kpc", "2.0KPC", " 2.kpc ", "0.2e1 Kpc"])
def test_spellings_of_the_default_are_the_default(spelling):
    assert ShapeletSettings(resolution=spelling, route="Matched") == ShapeletSettings()


@pytest.mark.parametrize("spelling", ["1.5arcsec", '1.50"', "1.5 arcseconds"])
def test_a_target_in_arcseconds(spelling):
    settings = ShapeletSettings(resolution=spelling)
    assert (settings.resolution, settings.target) == ("1.5arcsec", (1.5, "arcsec"))


@pytest.mark.parametrize(
    ("name", "value"),
    [("resolution", bad) for bad in (2, "2", "0kpc", "-2kpc", "2mpc", "1e999kpc", "nan kpc", "")]
    + [("n_max", bad) for bad in (-1, 61, 2.5, "15", True)]
    + [("route", "fast")],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InvalidInputError, match=f"shapelets.{name}"):
        ShapeletSettings(**{name: value})


def test_settings_flags_and_results_load_no_heavy_library():
    script = (
        "import sys; from morphology.shapelets import settings, flags, result, coefficients;"
        "print(sorted({'numba', 'scipy', 'sep', 'astropy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
