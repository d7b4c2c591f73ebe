"""The figures of docs/validation/isophotes.md. Name some of the parts to run only those."""

import sys
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from astropy.table import Table
from photutils.aperture import EllipticalAperture
from scipy import ndimage, signal

from benchmarks import efigi, photutils_peer
from benchmarks.galaxies import PIXEL_SCALE_ARCSEC, read_pixels
from benchmarks.isophote_scenes import random_galaxy
from benchmarks.shared_data import DATA
from benchmarks.tables import print_table
from morphology.images import BandImage, GalaxyImages
from morphology.isophotes.measure import fit_isophotes
from morphology.preparation.prepare import prepare_galaxy
from morphology.preparation.settings import PreparationSettings

SEED = 2024  # no constant was chosen on these draws
VALUES = ("mu_e", "r25_arcsec", "disciness", "twist_deg", "break_radius_arcsec")
_WHOLE_PIX = 165  # NGC 4608's larger ellipses leave its cutout


def fitted(band: BandImage, **options):
    known = {"pixel_scale": band.pixel_scale_arcsec, "sigma": band.sigma, "zeropoint": band.zeropoint_mag}
    return fit_isophotes(band.image, band.psf, **known | options)


def turn_deg(one, other):
    """The angle from one axis to another."""
    return (one - other + 90) % 180 - 90


def spread(values):
    """The standard deviation of a Gaussian with the same median distance from zero."""
    return 1.483 * np.nanmedian(np.abs(values))


def against_iraf(name: str, subtract_sky: bool = False) -> tuple[int, float, float, float]:
    """How many of IRAF's converged ellipses we reach, and our median distance in ellipticity, angle and magnitude."""
    folder = DATA / "isophotes"
    image, table = read_pixels(folder / f"{name}.fits.gz"), Table.read(folder / f"{name}_ellipse.csv")
    psf = efigi.moffat(2.5) if name == "M51" else read_pixels(folder / f"{name}_psf.fits.gz")
    ours = fit_isophotes(image, psf, pixel_scale=1.0, preparation=PreparationSettings(subtract_sky=subtract_sky))
    table = table[(table["stop"] == 0) & (table["sma_pix"] >= ours.sma_arcsec[0]) & (table["sma_pix"] < _WHOLE_PIX)]

    def at_theirs(values):
        return np.interp(table["sma_pix"], ours.sma_arcsec, values)

    angles = np.degrees(np.angle(at_theirs(np.exp(2j * np.radians(ours.angle_deg))))) / 2
    logs = at_theirs(np.log10(np.maximum(ours.intensity, 1e-9)))
    apart = at_theirs(ours.ellipticity) - table["ellipticity"], turn_deg(angles, table["angle_deg"])
    return len(table), *(
        float(np.median(np.abs(each))) for each in (*apart, 2.5 * (logs - np.log10(table["intensity"])))
    )


def iraf() -> None:
    rows = (
        (
            name,
            "found and taken off" if sky else "none, as for IRAF",
            count,
            f"{shape:.3f}",
            f"{angle:.2f}",
            f"{mag:.3f}",
        )
        for name in ("NGC4608", "M51")
        for sky in (False, True)
        for count, shape, angle, mag in [against_iraf(name, sky)]
    )
    print_table(("Galaxy", "Sky", "Ellipses", "Ellipticity", "Angle [deg]", "Brightness [mag]"), rows)


def shaped_galaxy(rng, mag):
    galaxy = random_galaxy(rng, mag, disciness=rng.uniform(-0.04, 0.04), q=rng.uniform(0.45, 0.85))
    return replace(galaxy, twist_deg=rng.uniform(-10, 10))


def against_photutils(count: int = 30) -> None:
    """Ellipse by ellipse from 2 FWHM to 2 Re, at photutils' radii; then the twist and disciness of whole galaxies."""
    rows = []
    for mag in (14.5, 15.5, 16.5):
        rng, rings, wholes, given_up = np.random.default_rng([SEED, int(mag)]), [], [], 0
        for _ in range(count):
            drawn = shaped_galaxy(rng, mag)
            ours = fitted(band := drawn.observed(rng))
            prepared = prepare_galaxy(GalaxyImages(bands=(band,)), PreparationSettings()).reference
            if not len(theirs := photutils_peer.fit_isophotes(prepared, 1.5 * prepared.rp_pix)):
                given_up += 1
                continue
            sma, angles = theirs.sma * PIXEL_SCALE_ARCSEC, np.degrees(theirs.pa)
            fourth, known = np.array(theirs.b4, float), np.isfinite(ours.disciness)
            turns = turn_deg(ours.angle_deg, drawn.angle_at(ours.sma_arcsec)), turn_deg(angles, drawn.angle_at(sma))
            misses = [np.interp(sma, ours.sma_arcsec, turns[0]), turns[1]]
            misses += [np.interp(sma, ours.sma_arcsec[known], ours.disciness[known]), fourth]
            misses[2:] = [each - drawn.disciness for each in misses[2:]]
            rings.append(np.array(misses)[:, (theirs.sma > 2 * prepared.psf_fwhm_pix) & (sma < 2 * drawn.size)])
            inner, outer, body = (
                (low < theirs.sma / prepared.rp_pix) & (theirs.sma / prepared.rp_pix < high)
                for low, high in ((0.25, 0.5), (0.7, 1.2), (0.3, 1.0))
            )
            shears = theirs.eps * np.exp(2j * theirs.pa)
            twist = abs(np.angle(shears[outer].mean() / shears[inner].mean(), deg=True)) / 2
            truth = np.repeat([drawn.zones_twist_deg, drawn.disciness], 2)
            wholes.append([ours.profile.twist_deg, twist, ours.profile.disciness, np.nanmean(fourth[body])] - truth)
        for what, misses in (("an ellipse", np.hstack(rings)), ("a galaxy", np.transpose(wholes))):
            pairs = (pair[:, np.isfinite(pair).all(axis=0)] for pair in (misses[:2], misses[2:]))
            angle, fourth = (np.sqrt(np.mean(pair**2, axis=1)) for pair in pairs)
            rows.append((mag, what, *(f"{each:.2f}" for each in angle), *(f"{each:.4f}" for each in fourth), given_up))
    header = ("r", "Of", "Angle or twist [deg]", "photutils", "Disciness", "photutils", "It gave up on")
    print_table(header, rows)


def light_along(image, found, ring: int, scale: float = PIXEL_SCALE_ARCSEC) -> tuple[float, float]:
    """An image's mean along one of the ellipses, by SciPy's interpolation, and its sum inside it, by photutils."""
    one, turn = found.rings[ring], np.linspace(0, 2 * np.pi, 360, endpoint=False)
    major, q, angle = one.sma_arcsec / scale, 1 - one.ellipticity, np.radians(one.angle_deg)
    places = major * (np.cos(turn) + 1j * q * np.sin(turn)) * np.exp(1j * angle)
    along = ndimage.map_coordinates(image, [one.y_pix + places.imag, one.x_pix + places.real], order=1)
    return along.mean(), EllipticalAperture((one.x_pix, one.y_pix), major, q * major, theta=angle).do_photometry(image)[
        0
    ][0]


def rings(count: int = 60) -> None:
    """Pulls of each ellipse's shape about that of a noiseless copy, and of its light about the copy's along it."""
    rng, shapes, pulls = np.random.default_rng(SEED), ("ellipticity", "angle_deg", "disciness"), defaultdict(list)
    for _ in range(count):
        drawn = random_galaxy(rng, rng.uniform(15, 17), q=rng.uniform(0.3, 0.8))
        band = drawn.observed(rng)
        seen, clean = fitted(band), fitted(drawn.observed(rng, depth=1000))
        truths = {name: np.interp(seen.sma_arcsec, clean.sma_arcsec, getattr(clean, name)) for name in shapes}
        noiseless = signal.fftconvolve(drawn.pixels(len(band.image)), band.psf, mode="same")
        light = np.transpose([light_along(noiseless, seen, ring) for ring in seen.ring])
        for name, truth in (truths | dict(zip(("intensity", "enclosed_flux"), light, strict=True))).items():
            apart = turn_deg(seen.angle_deg, truth) if name == "angle_deg" else getattr(seen, name) - truth
            pulls[name].extend(apart / getattr(seen, f"{name}_err"))
    print_table(list(pulls), [[f"{spread(each):.2f}" for each in pulls.values()]])


def values(count: int = 100) -> None:
    """The share with a value, its median error, the scatter about that, and the rms pull."""
    conditions = {
        "r = 15.5": (15.5, {}, {}),
        "In 2.5″ seeing": (15.5, {}, {"seeing": 2.5}),
        "8 times deeper": (15.5, {}, {"depth": 8}),
        "Bulge and disc": (15.5, {"n": 1, "bulge_share": 0.3}, {}),
        "Edge-on, q = 0.2": (15.5, {"n": 1, "q": 0.2, "twist_deg": 0}, {}),
        "r = 17.5": (17.5, {}, {}),
        "r = 19": (19, {}, {}),
    }
    rows = []
    for name, (mag, fixed, conditions_seen) in conditions.items():
        rng, found = np.random.default_rng(SEED), []
        for _ in range(count):
            drawn = replace(shaped_galaxy(rng, mag), **fixed)
            got = fitted(drawn.observed(rng, **conditions_seen)).profile
            truths = drawn.mu_at(drawn.re_arcsec), drawn.r25_arcsec, drawn.disciness, drawn.zones_twist_deg
            both = [(getattr(got, each), getattr(got, f"{each}_err")) for each in VALUES[:4]]
            found.append((np.array(both) - np.outer(truths, (1, 0))) * [[1], [100 / drawn.r25_arcsec], [100], [1]])
        rows.append([name, *(_recovery(*each) for each in np.transpose(found, (1, 2, 0)))])
    print_table(("Galaxies", "μe [mag]", "R25 [%]", "100 × disciness", "Twist [deg]"), rows)


def _recovery(misses, errors) -> str:
    if (known := np.isfinite(misses)).sum() < 5:
        return f"{known.mean():.0%}"
    middle, pull = np.median(misses[known]), np.sqrt(np.mean((misses / errors)[known] ** 2))
    return f"{known.mean():.0%}: {middle:+.2f} ± {spread(misses - middle):.2f}, {pull:.1f}"


def breaks(count: int = 60) -> None:
    """How often each sort of galaxy is given a break, and how well a true one is placed."""

    def disc(rng, **more):
        return {"n": 1, "bulge_share": rng.uniform(0, 0.3)} | more

    sorts = {
        "Exponential disc, B/T to 0.5": lambda rng: disc(rng, bulge_share=rng.uniform(0, 0.5)),
        "Disc with arms": lambda rng: disc(rng, arms=rng.uniform(0.2, 0.5)),
        "Sérsic, n of 1.2 to 5": lambda rng: {"n": rng.uniform(1.2, 5)},
        "Sérsic, n of 0.5 to 0.9": lambda rng: {"n": rng.uniform(0.5, 0.9)},
        "Truncated": lambda rng: disc(rng, break_size=rng.uniform(1.2, 2), steepening=rng.uniform(1.6, 2.6)),
        "Antitruncated": lambda rng: disc(rng, break_size=rng.uniform(2, 2.8), steepening=rng.uniform(0.45, 0.65)),
    }
    rows = []
    for name, sort in sorts.items():
        rng, row, placed, wrong = np.random.default_rng(SEED), [name], [], 0
        for mag, depth in ((14.5, 1), (15.5, 1), (15.5, 8), (17, 1)):
            kinds = Counter()
            for _ in range(count):
                drawn = random_galaxy(rng, mag, **sort(rng))
                got, truth = fitted(drawn.observed(rng, depth=depth)).profile, drawn.size * drawn.break_size
                kinds[got.break_kind] += 1
                if got.break_kind and np.isfinite(truth):
                    placed.append(
                        (100 * (got.break_radius_arcsec / truth - 1), 100 * got.break_radius_arcsec_err / truth)
                    )
                    wrong += (got.break_kind == "truncation") != (drawn.steepening > 1)
            row.append(f"{1 - kinds[None] / count:.0%}")
        rows.append([*row, *((_recovery(*np.transpose(placed)).partition(": ")[2], wrong) if placed else ("", ""))])
    print_table(("Galaxies", "r = 14.5", "15.5", "15.5, deep", "17", "Radius [%], pull", "Wrong kind"), rows)


def real(step: int = 1) -> None:
    """EFIGI's galaxies: how many get each value, and how the values move when the same galaxy is seen otherwise."""
    known = efigi.attributes()[::step]
    found = {each: [fitted(efigi.observe(name, each)) for name in known["PGCname"]] for each in efigi.CONDITIONS}

    def column(condition, name):
        values = np.array([getattr(each.profile, name) for each in found[condition]])
        return values * condition.binning if "arcsec" in name else values

    rows = []
    for condition, results in found.items():
        shares = [np.mean([np.isfinite(each.mu).sum() >= 10 for each in results])]
        shares += [np.mean([len(each.rings) - each.shape_held.sum() >= 5 for each in results])]
        shares += [np.isfinite(column(condition, name)).mean() for name in VALUES]
        rows.append([condition.name, *(f"{share:.1%}" for share in shares)])
    print_table((f"{len(known)} galaxies", "A profile", "5 shapes fitted", *VALUES), rows)

    rows = []
    for name in VALUES:
        rows.append([name])
        near, near_err = column(efigi.NEAR, name), column(efigi.NEAR, f"{name}_err")
        unit = near / 100 if "arcsec" in name else 0.01 if name == "disciness" else 1
        for other in (efigi.DEEP, efigi.FAR):
            apart, errors = column(other, name) - near, np.hypot(near_err, column(other, f"{name}_err"))
            middle = np.nanmedian(apart / unit)
            rows[-1].append(f"{middle:+.2f} ± {spread(apart / unit - middle):.2f}, {spread(apart / errors):.1f}")
    print_table(("Value", "Deep less near, pull", "Far less near, pull"), rows)

    rows, kinds = [], column(efigi.DEEP, "break_kind")
    for name, (low, high) in {
        "E": (-6, -4),
        "S0": (-3, 0),
        "Sa to Sb": (1, 3),
        "Sbc to Scd": (4, 6),
        "Sd to Im": (7, 10),
    }.items():
        of_type = (low <= known["T"]) & (known["T"] <= high)
        medians = (np.nanmedian(column(efigi.DEEP, each)[of_type]) for each in ("mu_e", "disciness", "twist_deg"))
        shares = (f"{np.mean(kinds[of_type] == kind):.0%}" for kind in ("truncation", "antitruncation"))
        rows.append([name, of_type.sum(), *map(format, medians, (".1f", ".3f", ".0f")), *shares])
    print_table(("Type, seen deep", "Galaxies", "μe", "Disciness", "Twist [deg]", "Truncated", "Antitruncated"), rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("iraf", "against_photutils", "rings", "values", "breaks", "real"):
        globals()[part]()
