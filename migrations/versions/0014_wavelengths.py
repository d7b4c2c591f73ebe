"""Mend the wavelengths that were read from misleading filter names. One that the user has set stays."""

import re

import sqlalchemy as sa
from alembic import context, op

from morphology.bands import wavelength_um

revision = "0014"
down_revision = "0013"

MISREAD_UM = {
    **{f"f{number}lp": number / 100 for number in (115, 125, 140, 150, 165, 200)},
    **{f"f{number}lp": number / 1000 for number in (350, 600, 785, 850)},
    **{"f300x": 0.3, "f122m": 1.22, "f170w": 1.7, "f185w": 1.85, "f1042m": 10.42, "f150w2": 1.5, "f240m": 0.24},
    **{"f225w": 0.225, "f250w": 0.25, "f475x": 0.475, "f555w": 0.555, "f110w": 1.1, "f160w": 1.6, "f410m": 4.1},
    **{"uvot.w1": 3.4, "uvot.w2": 4.6, "gaia.g": 0.475},
}


def upgrade() -> None:
    connection, mended = op.get_bind(), []
    for band, stored in connection.execute(sa.text("SELECT band, wavelength_um FROM bandpass")):
        misread = [um for name, um in MISREAD_UM.items() if re.search(name, band.casefold())]
        if stored in (None, *misread) and stored != wavelength_um(band):
            mended.append({"band": band, "um": wavelength_um(band)})
    if mended:
        connection.execute(sa.text("UPDATE bandpass SET wavelength_um = :um WHERE band = :band"), mended)
        context.config.attributes["repairs"].append("SELECT refresh_main_bands(ARRAY(SELECT galaxy_id FROM galaxy))")
