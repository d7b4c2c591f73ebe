"""What a type costs, in CPU time. No other package gives one from an array, so there is no peer."""

from benchmarks.galaxies import real_stamps
from benchmarks.hubble.features import appearances
from benchmarks.sersic_trials import prepared
from benchmarks.tables import print_table
from benchmarks.timing import cpu_ms
from morphology.hubble.appearance import band_features
from morphology.hubble.classify import hubble_type
from morphology.hubble.model import shipped_model


def print_speed() -> None:
    images = [stamp.band for stamp in real_stamps()]
    stored = [each.repeat(300, axis=0) for each in appearances(images)]
    features_ms = cpu_ms(band_features, [prepared(image) for image in images])
    whole_ms = cpu_ms(lambda band: hubble_type(band.image, band.psf, pixel_scale=band.pixel_scale_arcsec), images)
    stored_ms = cpu_ms(lambda rows: shipped_model().predict(*rows), [stored] * 3) / len(stored[0])
    rows = [
        ("`hubble_type` on a real stamp", f"{whole_ms:.1f} ms"),
        ("Of that, the features", f"{features_ms:.2f} ms"),
        ("A type from stored features", f"{1e3 * stored_ms:.1f} µs"),
    ]
    print_table(["Work", "CPU time"], rows)
