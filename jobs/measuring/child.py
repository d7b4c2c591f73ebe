"""What a measuring process does with one galaxy."""

from functools import cache
from operator import attrgetter
from pkgutil import resolve_name

from catalog.cutouts import CutoutStore, DamagedCutoutError
from jobs.measuring.work import Failure, Order, Outcome
from morphology.errors import MorphcatError
from morphology.images import GalaxyImages
from morphology.kinds import MEASUREMENT_KINDS
from morphology.measuring import Measurer
from morphology.preparation.prepare import prepare_galaxy

_AS_ROW = {name: attrgetter(*kind.stored_fields) for name, kind in MEASUREMENT_KINDS.items()}
for _kind in MEASUREMENT_KINDS.values():  # now, and not in the first galaxy's time
    resolve_name(_kind.function)


def measure_order(cutouts: CutoutStore, order: Order) -> Outcome:
    try:
        images = GalaxyImages(bands=cutouts.read(order.checksum), redshift=order.redshift)
    except DamagedCutoutError as error:
        return {recipe.kind: Failure("cutout", str(error)) for recipe in order.recipes}
    outcome: Outcome = {}
    measurer = cache(lambda preparation: Measurer(prepare_galaxy(images, preparation)))
    for recipe in order.recipes:
        try:
            rows = measurer(recipe.preparation).results(recipe) or [MEASUREMENT_KINDS[recipe.kind].blank_result()]
            outcome[recipe.kind] = list(map(_AS_ROW[recipe.kind], rows))
        except Exception as error:
            reason = str(error) if isinstance(error, MorphcatError) else f"{type(error).__name__}: {error}"
            outcome[recipe.kind] = Failure("error", reason)
    return outcome
