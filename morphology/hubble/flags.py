"""Why a Hubble type is withheld, or may not be trusted."""

from morphology.flags import DescribedFlag
from morphology.topics import Topic

ULTRAVIOLET_UM = 0.4  # a band whose rest-frame centre is bluer lies mostly beyond the 4000 Angstrom break


class HubbleFlag(DescribedFlag):
    """Flags on a Hubble type; 0 is a clean one."""

    TYPE_STAR = (
        51,
        "Hubble type",
        "The source is hardly larger than the PSF, so it may be a star; no type.",
        True,
        Topic.HUBBLE_TYPE,
    )
    TYPE_TOO_POOR = (
        52,
        "Hubble type",
        "The galaxy is too small or too faint for the model to tell; no type.",
        True,
        Topic.HUBBLE_TYPE,
    )
    TYPE_OBSCURED = (
        53,
        "Hubble type",
        "A neighbour, a mask or the image's edge hides the galaxy, or it fills the image; no type.",
        True,
        Topic.HUBBLE_TYPE,
    )
    TYPE_UNFAMILIAR = 54, "Hubble type", "The shape is unlike any that the model was trained on; the error is widened."
    TYPE_PARTIAL = (
        55,
        "Hubble type",
        "A neighbour, a mask or an edge hides part of the galaxy; the type is from the rest.",
    )
    TYPE_FEATURELESS = (
        56,
        "Hubble type",
        "No arms or knots are seen and the profile does not settle a stage, as in a smooth dwarf.",
        True,
    )
    TYPE_ULTRAVIOLET = (
        62,
        "Hubble type",
        f"The band samples the rest-frame ultraviolet, under {ULTRAVIOLET_UM} microns, where galaxies look later.",
        True,
        Topic.HUBBLE_TYPE,
    )
