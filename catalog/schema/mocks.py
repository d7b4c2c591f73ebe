"""What a catalog of mocks knows of its galaxies. These tables are empty in any other catalog."""

from sqlalchemy import Boolean, Integer, Text
from sqlalchemy.dialects.postgresql import JSONB

from catalog.schema.base import galaxy_key, key, optional, real, required, table
from morphology.columns import (
    ANGLE,
    AXIS_RATIO,
    FILTER,
    IDENTIFIER,
    INDEX,
    MAGNITUDE,
    NOTE,
    PIXELS,
    REDSHIFT,
    SETTING,
    SHARE,
    SIZE,
    SOURCE,
    TYPE,
)

mock_design = table(
    "mock_design",
    "In a catalog of mocks, one row per option of `morphcat mock` that made it.",
    key("option", Text, "The option's name in Python.", IDENTIFIER),
    required("value", JSONB, "Its value.", SETTING),
)

mock_truth = table(
    "mock_truth",
    "In a catalog of mocks, one row per galaxy. A moved galaxy's truth is what was measured of it where it really is.",
    galaxy_key(primary_key=True),
    required(
        "mock_number",
        Integer,
        "The mock's number, from 0. With the seed, it fixes the galaxy.",
        IDENTIFIER,
        unique=True,
    ),
    required("true_band", Text, "The band of true_mag, which is the one that galaxy_summary shows.", FILTER),
    real("true_mag", "Total AB magnitude.", MAGNITUDE, "True AB"),
    real(
        "true_re_arcsec", "Half-light semi-major axis; the disc's, if a bulge and a disc were drawn.", SIZE, "True Rₑ"
    ),
    real("true_n", "Sersic index; the bulge's, if a bulge and a disc were drawn.", INDEX, "True n"),
    real("true_q", "Axis ratio; the disc's, if a bulge and a disc were drawn.", AXIS_RATIO, "True axis ratio"),
    real("true_angle_deg", "Direction of the major axis in the cutout, from +x towards +y.", ANGLE),
    real("true_bulge_to_total", "The bulge's share of the light; NULL if one profile was drawn.", SHARE, "True B/T"),
    real("true_hubble_t", "The original's Hubble stage; NULL for a drawn galaxy.", TYPE, "True T"),
    required("sky_origin", Text, "The mosaic that it was put into, or the galaxy whose PSFs and noise it has.", SOURCE),
    real("mosaic_x_pix", "Its column on that mosaic, from 0.", PIXELS),
    real("mosaic_y_pix", "Its row on that mosaic, from 0.", PIXELS),
    real(
        "real_light_ratio",
        "The real light within two of its half-light radii before it was put in, over its own there.",
        SHARE,
    ),
    required(
        "outshone",
        Boolean,
        "Whether that real light exceeds its own, and is not noise. It is then lost: the values are the real source's.",
    ),
    optional("original_name", Text, "The real galaxy that was moved.", IDENTIFIER),
    real("original_redshift", "The redshift that it was moved from.", REDSHIFT),
    optional("original", JSONB, "Its whole row of galaxy_summary, as in (original ->> 'c1')::real.", NOTE),
)
