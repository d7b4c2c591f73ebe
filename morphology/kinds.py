"""The kinds of measurement. Each entry gets a table, a view, its settings, its flags and its turn in `measure`."""

from dataclasses import dataclass

from morphology.components import settings as components
from morphology.components.flags import ComponentFlag
from morphology.components.result import Components
from morphology.flags import DescribedFlag
from morphology.hubble import settings as appearance
from morphology.hubble.result import Appearance
from morphology.morphometry import settings as morphometry
from morphology.morphometry.result import Morphometry
from morphology.preparation import settings as preparation
from morphology.preparation.flags import MorphFlag
from morphology.shapelets import settings as shapelets
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.result import Shapelets


@dataclass(frozen=True, slots=True, kw_only=True)
class MeasurementKind:
    comment: str
    function: str  # "module:name" of (PreparedGalaxy, settings) -> a result per band; named, so as not to load numba
    result: type  # has ``band`` and ``flags``; its described fields are the table's columns
    settings: type
    flags: type[DescribedFlag]
    own_version: int
    reads_redshift: bool = False
    summary: tuple[str, ...] | None = ()  # its columns in galaxy_summary, for the main band; None is all of them

    @property
    def version(self) -> str:
        return f"{preparation.ALGORITHM_VERSION}.{self.own_version}"


MEASUREMENT_KINDS = {
    "morphometry": MeasurementKind(
        comment="Morfometryka's parameters.",
        function="morphology.morphometry.measure:measure_prepared",
        result=Morphometry,
        settings=morphometry.MorphometrySettings,
        flags=MorphFlag,
        own_version=morphometry.ALGORITHM_VERSION,
        summary=None,
    ),
    "components": MeasurementKind(  # after morphometry, whose Sersic fit it reuses
        comment="Bulge, disc and nucleus.",
        function="morphology.components.measure:measure_prepared",
        result=Components,
        settings=components.ComponentsSettings,
        flags=ComponentFlag,
        own_version=components.ALGORITHM_VERSION,
        summary=("bulge_to_total",),
    ),
    "appearance": MeasurementKind(
        comment="Shape features that the Hubble model reads.",
        function="morphology.hubble.appearance:measure_prepared",
        result=Appearance,
        settings=appearance.AppearanceSettings,
        flags=MorphFlag,
        own_version=appearance.ALGORITHM_VERSION,
    ),
    "shapelets": MeasurementKind(
        comment="Shapelet coefficients.",
        function="morphology.shapelets.decomposition:decompose_prepared",
        result=Shapelets,
        settings=shapelets.ShapeletSettings,
        flags=ShapeletFlag,
        own_version=shapelets.ALGORITHM_VERSION,
        reads_redshift=True,
    ),
}
