"""The kinds of measurement. Each entry gets a table, a view, its settings, its flags and its turn in `measure`."""

from dataclasses import dataclass

from morphology.colours import settings as colours
from morphology.colours.flags import ColourFlag
from morphology.colours.result import Colours
from morphology.columns import described_fields
from morphology.components import settings as components
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.flags import DescribedFlag
from morphology.grains import Grain
from morphology.hubble import settings as hubble
from morphology.hubble.result import Appearance
from morphology.isophotes import settings as isophotes
from morphology.isophotes.result import Isophote, Profile
from morphology.morphometry import settings as morphometry
from morphology.morphometry.result import Morphometry, StandardIndices
from morphology.multiband import result as multiband
from morphology.preparation import settings as preparation
from morphology.preparation.flags import MorphFlag
from morphology.sersic.settings import SersicSettings
from morphology.shapelets import settings as shapelets
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.result import Shapelets


@dataclass(frozen=True, slots=True)
class NoSettings:
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """Work on a prepared galaxy, done once however many kinds read it."""

    function: str  # "module:name" of (PreparedGalaxy, settings, **what it reads); named, so as not to load numba
    settings: type = NoSettings
    reads: tuple[str, ...] = ()  # steps and kinds, whose results its function takes under their names


@dataclass(frozen=True, slots=True, kw_only=True)
class MeasurementKind(Step):
    """A step whose results are stored. Its function gives a tuple of them, one for each row."""

    comment: str
    grain: Grain
    result: type  # has its grain's keys and ``flags``; its described fields are the table's other columns
    flags: type[DescribedFlag]
    own_version: int
    reads_redshift: bool = False
    # Its columns in galaxy_summary, for the main band; None is all of them. A name ending in _flags shows its flags.
    summary: tuple[str, ...] | None = ()
    completes: str | None = None  # a kind of the same grain that shows these columns too, and does not depend on them

    @property
    def stored_steps(self) -> list["MeasurementKind"]:
        """The kinds that it rests on, directly or not, and then itself."""
        read = (MEASUREMENT_KINDS[name] for name in self.reads if name in MEASUREMENT_KINDS)
        return [*(step for kind in read for step in kind.stored_steps), self]

    @property
    def rests_on_redshift(self) -> bool:
        return any(kind.reads_redshift for kind in self.stored_steps)

    @property
    def stored_fields(self) -> list[str]:
        return [*(key.name for key in self.grain.keys), *described_fields(self.result)]

    def blank_result(self) -> object:
        """Stored for a galaxy that has no rows, such as colours in one band, to mark it as measured."""
        return self.result(**{key.name: key.blank for key in self.grain.keys})

    @property
    def version(self) -> str:
        return ".".join(map(str, [preparation.ALGORITHM_VERSION, *(kind.own_version for kind in self.stored_steps)]))


# A change to one of these changes the version of each kind that reads it.
SHARED_STEPS = {
    "groundwork": Step(function="morphology.sersic.fit:Groundwork"),
    "sersic": Step(function="morphology.sersic.fit:with_users_index", settings=SersicSettings, reads=("groundwork",)),
}

MEASUREMENT_KINDS = {
    "morphometry": MeasurementKind(
        comment="Morfometryka's parameters.",
        function="morphology.morphometry.bands:measure_bands",
        reads=("sersic",),
        grain=Grain.BAND,
        result=Morphometry,
        settings=morphometry.MorphometrySettings,
        flags=MorphFlag,
        own_version=morphometry.ALGORITHM_VERSION,
        summary=None,
    ),
    "components": MeasurementKind(
        comment="Bulge, disc, bar and nucleus.",
        function="morphology.components.measure:measure_bands",
        reads=("groundwork", "profiles"),
        grain=Grain.BAND,
        result=Components,
        settings=components.ComponentsSettings,
        flags=ComponentFlag,
        own_version=components.ALGORITHM_VERSION,
        summary=("bulge_to_total", "bulge_to_total_err", "bar_to_total", "component_flags"),
    ),
    "colours": MeasurementKind(
        comment="Colours and their gradients, matched in PSF and aperture.",
        function="morphology.colours.measure:measure_pairs",
        reads=("groundwork", "components"),
        grain=Grain.PAIR,
        result=Colours,
        flags=ColourFlag,
        own_version=colours.ALGORITHM_VERSION,
    ),
    "isophotes": MeasurementKind(
        comment="The light along ellipses fitted to the reference band's isophotes.",
        function="morphology.isophotes.measure:measure_bands",
        grain=Grain.RADIUS,
        result=Isophote,
        settings=isophotes.IsophoteSettings,
        flags=MorphFlag,
        own_version=isophotes.ALGORITHM_VERSION,
    ),
    "profiles": MeasurementKind(
        comment="What the isophotes say of the galaxy, with the seeing and any known Galactic extinction taken out.",
        function="morphology.isophotes.profile:measure_bands",
        reads=("isophotes", "groundwork"),
        grain=Grain.BAND,
        result=Profile,
        flags=MorphFlag,
        own_version=isophotes.PROFILE_VERSION,
        summary=("mu_e", "r25_arcsec", "disciness", "twist_deg", "break_radius_arcsec", "profile_flags"),
    ),
    "multiband": MeasurementKind(
        comment="One Sersic profile fitted to all the bands at once.",
        function="morphology.multiband.measure:measure_bands",
        reads=("sersic",),
        grain=Grain.BAND,
        result=multiband.Multiband,
        flags=MorphFlag,
        own_version=multiband.ALGORITHM_VERSION,
        reads_redshift=True,
        summary=("rest_re_kpc", "rest_n", "multiband_flags"),
    ),
    "appearance": MeasurementKind(
        comment="Shape features that the Hubble model reads.",
        function="morphology.hubble.appearance:measure_bands",
        grain=Grain.BAND,
        result=Appearance,
        flags=MorphFlag,
        own_version=hubble.ALGORITHM_VERSION,
    ),
    "standard_indices": MeasurementKind(
        comment="Five indices in the reference conditions. Morphometry shows those of the current run.",
        function="morphology.hubble.standard:measure_bands",
        reads=("appearance",),
        grain=Grain.BAND,
        result=StandardIndices,
        flags=MorphFlag,
        own_version=hubble.STANDARD_VERSION,
        completes="morphometry",
    ),
    "shapelets": MeasurementKind(
        comment="Shapelet coefficients.",
        function="morphology.shapelets.decomposition:decompose_prepared",
        grain=Grain.BAND,
        result=Shapelets,
        settings=shapelets.ShapeletSettings,
        flags=ShapeletFlag,
        own_version=shapelets.ALGORITHM_VERSION,
        reads_redshift=True,
    ),
}


def step_named(name: str) -> Step:
    return SHARED_STEPS.get(name) or MEASUREMENT_KINDS[name]


def completing(name: str) -> list[str]:
    """The kinds that complete this one."""
    return [other for other, kind in MEASUREMENT_KINDS.items() if kind.completes == name]
