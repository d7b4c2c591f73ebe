"""Why a band's preparation or morphometry may not be trusted."""

from morphology.flags import DescribedFlag
from morphology.topics import Topic


class MorphFlag(DescribedFlag):
    """Flags on a row of morphometry; 0 is a clean measurement."""

    NO_SOURCE = 0, "all", "No galaxy was found at the given position; values are NULL.", True, Topic.ALL
    EDGE = (
        1,
        "all",
        "The edge of the observed area cuts the galaxy itself, inside Rp.",
        True,
        Topic.APERTURES | Topic.ELLIPSE | Topic.COMPONENTS | Topic.COLOURS,
    )
    OUTSKIRTS_CUT = 2, "flux, radii", "The edge of the observed area crosses the faint outskirts, from Rp to 2 Rp."
    NEIGHBOUR = 3, "all", "Masked neighbours add over 10% to the region's light, or there is a rival second peak."
    BLENDED = (
        4,
        "all",
        "Masked neighbours put over half as much light inside Rp as the galaxy does.",
        True,
        Topic.APERTURES | Topic.ELLIPSE | Topic.SERSIC_FIT | Topic.COLOURS,
    )
    MASKED = 5, "indices", "Over 20% of the region's pixels are masked or hold no data, or damage was masked."
    HEAVILY_MASKED = (
        6,
        "all",
        "Masks or saturation hide 30% of the light inside Rp, half the region, or too much of the core.",
        True,
        Topic.ALL,
    )
    LITTLE_SKY = 7, "sky, flux, radii, Sersic fits", "Too few free pixels lie beyond 2 Rp; the sky is an extrapolation."
    LOW_SNR = (
        8,
        "indices",
        "The S/N inside Rp is under 0.7 a pixel or 20 in all; in rows stored by release 0.1, under 2 a pixel.",
        True,
        Topic.APERTURES,
    )
    UNRESOLVED = (
        9,
        "indices",
        "Rp is under 2 PSF FWHM or 4 pixels, so the seeing drives the indices.",
        True,
        Topic.RADII | Topic.INDICES | Topic.BAR_AND_ARMS | Topic.PROFILE_FIT | Topic.COMPONENTS | Topic.ISOPHOTES,
    )
    STAR_LIKE = (
        10,
        "all",
        "The source is at most 15% larger than the PSF, or is a double star.",
        True,
        Topic.ALL & ~Topic.PETROSIAN_FLUX & ~Topic.COLOURS,
    )
    NO_PETROSIAN = (
        11,
        "all",
        "The Petrosian ratio never falls to 0.2; values that need that radius are NULL.",
        True,
        Topic.ALL,
    )
    AMBIGUOUS_RP = 12, "radii", "The Petrosian ratio crosses 0.2 twice, as with a bright nucleus or an outer ring."
    OFF_CENTRE = (
        13,
        "all",
        "The light is centred away from the given position, or is shifted or turned from the reference band's.",
        True,
        Topic.ALL,
    )
    SKY_UNCERTAIN = 14, "flux, radii, Sersic fits", "The sky's error is over 5% of the flux, or the sky was uneven."
    INDEX_UNDEFINED = 15, "indices", "An index had too few pixels or too little light, and is NULL."
    FIT_FAILED = 16, "2D Sersic fit", "The 2D fit did not converge; its values are NULL.", False, Topic.SERSIC_FIT
    FIT_AT_BOUND = (
        17,
        "2D Sersic fit",
        "The 2D fit ended at a limit, or its Re lies beyond the region.",
        False,
        Topic.SERSIC_FIT,
    )
    PROFILE_FIT_FAILED = (
        18,
        "1D Sersic fit",
        "The 1D fit did not converge; its values are NULL.",
        False,
        Topic.PROFILE_FIT,
    )
    PROFILE_FIT_AT_BOUND = (
        19,
        "1D Sersic fit",
        "The 1D fit ended at a limit, or its Re lies beyond the region.",
        False,
        Topic.PROFILE_FIT,
    )
    FAINT = 31, "indices", "The mean S/N of a pixel inside Rp is under 2, but the galaxy as a whole is well measured."
    PSF_ASSUMED = 32, "Sersic fits", "The PSF was made from a width alone, with typical wings; the errors allow for it."
    NUCLEUS = (
        33,
        "2D Sersic fit",
        "A point source at the centre raises the fit's n by over 10%.",
    )
    NOT_DEPROJECTED = 34, "Fourier modes", "The disc is too inclined or small to deproject; bar and arms are NULL."
    CORE_FILLED = (
        35,
        "bulge's shape",
        "The centre is saturated or bad. Fits leave it out, and other values take it from the profile round it.",
        False,
        Topic.BULGE_SHAPE,
    )
    ODD_NOISE = (
        36,
        "indices",
        "The noise is cut off below, uneven, or that of a few photons, so the indices cannot allow for it.",
        False,
        Topic.INDICES | Topic.STANDARD_INDICES,
    )
    STAR_REMOVED = 37, "all", "A bright star on the galaxy was fitted with the PSF and taken off; its core is masked."
    PSF_FAULT = 38, "Sersic fits", "Sky was taken off the PSF, or the errors allow for stars of another width."
    NO_SKY = 39, "all", "The galaxy fills the image, so neither its sky nor its size can be told.", True, Topic.ALL
    FIT_DOUBTFUL = (
        40,
        "2D Sersic fit",
        "The 2D fit does not follow the curve of growth, or the pixels hardly fix its size.",
        False,
        Topic.SERSIC_FIT,
    )
    FLAT_TOPPED = (
        50,
        "2D Sersic fit",
        "The 2D fit's n is at its lower limit of 0.3, which hardly affects its size.",
        False,
        Topic.SERSIC_INDEX,
    )
    DAMAGED = (
        58,
        "all",
        "The pixels are sharper than the PSF, hollow or less noisy than the sky, or show trails that the PSF lacks.",
        True,
        Topic.ALL,
    )
    INDEX_HELD = 61, "2D Sersic fits", "The setting sersic.n fixed the index, or the fit ended on one of its limits."
