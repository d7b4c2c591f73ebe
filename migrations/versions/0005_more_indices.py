"""Standardised indices, merger statistics and Fourier modes."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "morphometry",
        sa.Column(
            "c1_std",
            sa.REAL(),
            nullable=True,
            comment="c1 as it would be measured in the reference depth, seeing and sampling.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "a3_std",
            sa.REAL(),
            nullable=True,
            comment="a3 as it would be measured in the reference depth, seeing and sampling.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "s3_std",
            sa.REAL(),
            nullable=True,
            comment="s3 as it would be measured in the reference depth, seeing and sampling.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "entropy_std",
            sa.REAL(),
            nullable=True,
            comment="entropy as it would be measured in the reference depth, seeing and sampling.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "sigma_psi_std",
            sa.REAL(),
            nullable=True,
            comment="sigma_psi as it would be measured in the reference depth, seeing and sampling [rad].",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "gini_m20_bulge",
            sa.REAL(),
            nullable=True,
            comment="Bulge statistic F(G, M20) of lotz_gini and lotz_m20; positive for early types.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "gini_m20_merger",
            sa.REAL(),
            nullable=True,
            comment="Merger statistic S(G, M20) of the same; positive above the merger line.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "multimode",
            sa.REAL(),
            nullable=True,
            comment="Multimode M: the area of the second largest bright clump over the largest's.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "intensity",
            sa.REAL(),
            nullable=True,
            comment="Intensity I: the light round the second peak over that round the first.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "deviation",
            sa.REAL(),
            nullable=True,
            comment="Deviation D: the first peak's distance from the centre of light, over the radius.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "outer_asymmetry",
            sa.REAL(),
            nullable=True,
            comment="Asymmetry outside the half-light ellipse, corrected for noise.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "shape_asymmetry",
            sa.REAL(),
            nullable=True,
            comment="Asymmetry of the outline one sigma above the sky, from 0 to 2.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column("g2", sa.REAL(), nullable=True, comment="Gradient pattern asymmetry G2 inside Rp, from 0 to 2."),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "disc_q",
            sa.REAL(),
            nullable=True,
            comment="Axis ratio of the outer isophotes, by which the disc is deprojected.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "lopsidedness",
            sa.REAL(),
            nullable=True,
            comment="Relative amplitude of the disc's first Fourier mode, from 0.5 to 1.1 Rp.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "bar_strength",
            sa.REAL(),
            nullable=True,
            comment="Relative amplitude of the second Fourier mode that keeps its phase.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "bar_length_arcsec",
            sa.REAL(),
            nullable=True,
            comment="Deprojected semi-major axis of the bar; NULL if there is no bar [arcsec].",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "arm_strength",
            sa.REAL(),
            nullable=True,
            comment="Relative amplitude of the strongest spiral of two to four arms.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "pitch_angle_deg",
            sa.REAL(),
            nullable=True,
            comment="Pitch angle of that spiral; NULL if there are no arms [deg].",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "gini_m20_bulge_err",
            sa.REAL(),
            nullable=True,
            comment="Error of gini_m20_bulge; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "gini_m20_merger_err",
            sa.REAL(),
            nullable=True,
            comment="Error of gini_m20_merger; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "multimode_err",
            sa.REAL(),
            nullable=True,
            comment="Error of multimode; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "intensity_err",
            sa.REAL(),
            nullable=True,
            comment="Error of intensity; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "deviation_err",
            sa.REAL(),
            nullable=True,
            comment="Error of deviation; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "outer_asymmetry_err",
            sa.REAL(),
            nullable=True,
            comment="Error of outer_asymmetry; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "shape_asymmetry_err",
            sa.REAL(),
            nullable=True,
            comment="Error of shape_asymmetry; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column("g2_err", sa.REAL(), nullable=True, comment="Error of g2; NULL unless morphometry.resamples is set."),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "lopsidedness_err",
            sa.REAL(),
            nullable=True,
            comment="Error of lopsidedness; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "bar_strength_err",
            sa.REAL(),
            nullable=True,
            comment="Error of bar_strength; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "bar_length_arcsec_err",
            sa.REAL(),
            nullable=True,
            comment="Error of bar_length_arcsec; NULL unless morphometry.resamples is set [arcsec].",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "arm_strength_err",
            sa.REAL(),
            nullable=True,
            comment="Error of arm_strength; NULL unless morphometry.resamples is set.",
        ),
    )
    op.add_column(
        "morphometry",
        sa.Column(
            "pitch_angle_deg_err",
            sa.REAL(),
            nullable=True,
            comment="Error of pitch_angle_deg; NULL unless morphometry.resamples is set [deg].",
        ),
    )
