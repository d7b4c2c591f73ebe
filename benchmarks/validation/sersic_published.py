"""The Sersic fit beside others' published fits of the same real pixels, with pyimfit as referee."""

from dataclasses import replace

import numpy as np
from astropy.table import Table

from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, read_pixels
from benchmarks.sersic_trials import prepared
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from morphology.images import BandImage
from morphology.preparation.result import PreparedBand
from morphology.sersic.fit import fit_sersic
from morphology.sersic.result import SersicFit

# From GALFIT's own output in PyMorph's examples: the second source that it fitted in two stamps (x and y from 0),
# and its sky in the second of them.
_END_OF_DISC_58, _STAR_66, _SKY_66 = (98.2, 100.5), (78.1, 72.6), 3.0103
# Over all bands. GalfitS reports 0.124 arcsec for 8021, whose files' WCS makes a pixel 0.65 of its true size.
_GALFITS = {"2114": (0.338, 1.50, 0.52), "8021": (0.191, 2.25, 0.55)}  # Re [arcsec], n and q
_JWST_SCALES_ARCSEC = {"F115W": 0.02, "F200W": 0.02, "F444W": 0.04}


def pymorph_band(name: str) -> PreparedBand:
    image, sigma, psf = (
        read_pixels(DATA / "surveys" / "pymorph" / f"{name}_{part}.fits") for part in ("image", "sigma", "psf")
    )
    return prepared(BandImage(image=image, sigma=sigma, psf=psf, pixel_scale_arcsec=PIXEL_SCALE_ARCSEC))


def galfit_table() -> Table:
    return Table.read(DATA / "surveys" / "pymorph" / "galfit.csv", converters={"name": str})


def _ours(fit: SersicFit, scale: float = 1.0, digits: int = 2) -> list[str]:
    radius = f"{fit.re_pix * scale:.{digits}f} ± {fit.re_err_pix * scale:.{digits}f}"
    return [radius, f"{fit.n:.2f} ± {fit.n_err:.2f}", f"{fit.q:.2f}"]


def _referee(band: PreparedBand, star: tuple[float, float] | None = None, sky: float | None = None) -> list[str]:
    """pyimfit with our mask. A star is unmasked and fitted as a point source, and a sky that is given is held."""
    from benchmarks import imfit_peer  # only the benchmarks install pyimfit, and the tests read this module

    guess, mask, others = fit_sersic(band), band.mask, []
    level = imfit_peer.flat_sky(band.source) if sky is None else ("FlatSky", {"I_sky": [sky, "fixed"]})
    if star is not None:
        mask = mask & ~_circle(band, star, 16.0)
        others = [(*star, [("PointSource", {"I_tot": [guess.flux, 0.0, 100 * guess.flux]})])]
    galaxy = (
        band.x_pix,
        band.y_pix,
        [imfit_peer.sersic(guess.flux, 3.0, band.rp_pix / 3, band.q, band.angle_rad), level],
    )
    _, _, _, ellipticity, n, _, re_pix, *_ = imfit_peer.fit(band.source, [galaxy, *others], mask)
    return [f"{re_pix:.2f}", f"{n:.2f}", f"{1 - ellipticity:.2f}"]


def _circle(band: PreparedBand, centre: tuple[float, float], radius_pix: float) -> np.ndarray:
    y, x = np.indices(band.mask.shape)
    return np.hypot(x - centre[0], y - centre[1]) < radius_pix


def main() -> None:
    rows = [
        [name, *_ours(fit_sersic(pymorph_band(name))), f"{re_pix:.2f}", f"{n:.2f}", f"{q:.2f}"]
        for name, n, re_pix, q in galfit_table()
    ]
    print_table(["Stamp", "Re [pix]", "n", "q", "GALFIT's Re", "n", "q"], rows)

    ringed, beside_star = pymorph_band("00000058"), pymorph_band("00000066")
    cut = replace(ringed, mask=ringed.mask | _circle(ringed, _END_OF_DISC_58, 6.0))
    rows = [
        ["00000058", "pyimfit, with our mask", *_referee(ringed)],
        ["00000058", "morphcat, with that end of the disc masked", *_ours(fit_sersic(cut))],
        ["00000066", "pyimfit, with the star as a point source", *_referee(beside_star, _STAR_66)],
        ["00000066", "the same, with GALFIT's sky", *_referee(beside_star, _STAR_66, _SKY_66)],
    ]
    print_table(["Stamp", "Fit", "Re [pix]", "n", "q"], rows)

    rows, folder = [], DATA / "surveys" / "jwst"
    for name, published in _GALFITS.items():
        for band, scale in _JWST_SCALES_ARCSEC.items():
            image, sigma = (read_pixels(folder / f"{name}_{band}_{part}.fits") for part in ("sci", "sigma"))
            source = BandImage(
                image=image, sigma=sigma, psf=read_pixels(folder / f"psf_{band}.fits"), pixel_scale_arcsec=scale
            )
            rows.append([name, f"morphcat, {band}", *_ours(fit_sersic(prepared(source)), scale, digits=3)])
        rows.append([name, "GalfitS, all bands", *published])
    print_table(["Galaxy", "Fit", "Re [″]", "n", "q"], rows)


if __name__ == "__main__":
    main()
