"""Small versions of the studies in benchmarks/validation/models.py."""

import numpy as np
from scipy.stats.contingency import chi2_contingency, crosstab

from benchmarks.validation.models import califa_sample
from ingest.simulated.storing import ingest_simulated
from jobs.api import fit_gmm
from jobs.measuring.driver import measure
from morphology.models.discriminant import Training
from morphology.models.trends import theil_sen
from tests.shared_data import needs_data
from tests.support import rows


@needs_data
def test_morfometrykas_own_values_give_the_papers_slope_of_about_twenty():
    sample = califa_sample()
    taught, typed = np.isin(sample["zoo"], ["elliptical", "spiral"]), np.isfinite(sample["stage"])
    discriminant = Training().fit(sample["features"][taught], sample["zoo"][taught] == "spiral")
    assert 15 < theil_sen(discriminant.m_index(sample["features"])[typed], sample["stage"][typed], 0).slope < 25


def test_a_mixture_of_measured_images_follows_their_types_far_beyond_chance(catalog):
    ingest_simulated(catalog, 150, seed=3)
    measure(catalog, only="shapelets", workers=1)
    fit_gmm(catalog)
    classes, labels = zip(
        *rows(catalog, "SELECT gmm_class, label FROM galaxy_summary WHERE gmm_class > ''"), strict=True
    )
    assert chi2_contingency(crosstab(classes, labels).count).pvalue < 1e-6
