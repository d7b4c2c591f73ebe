"""Telling a source of its own from an arm, a knot or a star's spike."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from ingest.files.detection.sources import RINGS, Pixels, Sources, find_diffuse_sources, sampled

_CORE = 0.25  # of an isophote's minor axis
_MOST_IN_OTHERS = 0.5  # of a diffuse source's light; with more it is only a group of small ones
_ROUND_A_NUCLEUS = 3.0  # a point with this much more light round it is no star
_SHARES, _CONTRASTS = (0.08, 0.3, 1.0), (10.0, 2.0, 1.2)  # with this share of its host's light, a source needs this
_KNOT_SHARPNESS = 0.7  # barely resolved
_SPIKE_Q, _SPIKE_SINE = 0.4, 0.15


def whole_sources(small: Sources, overview: Pixels, step: int, least_snr: float) -> Sources:
    """These and the large sources of the binned image, each once, less those that are parts of a brighter one."""
    diffuse, light = find_diffuse_sources(overview, step, least_snr)
    small, is_new = small.copy(), np.ones(len(diffuse), bool)
    hosts, guests, radii = _within(diffuse, small)
    hosts, starts = np.unique(hosts[radii < 1], return_index=True)
    for index, members in zip(hosts, np.split(guests[radii < 1], starts[1:]), strict=False):
        host, flux = diffuse[index], small["flux"][members]
        is_central = abs(small["at"][members] - host["at"]) < max(_CORE * host["b"], host["fwhm"] / 2)
        is_new[index] = not is_central.any() and flux.sum() < _MOST_IN_OTHERS * host["flux"]
        own = small[members[np.argmax(flux * is_central)]]
        if is_central.any() and host["flux"] > own["flux"] * (_ROUND_A_NUCLEUS if own["is_star"] else 1):
            for name in ("a", "b", "angle", "flux", "rings", "is_cut", "is_star"):
                own[name] = host[name]
            own["rings"][0] = own["peak"]  # which binning has lowered
    sources = np.concatenate([small, diffuse[is_new]])
    return np.delete(sources, _parts(sources, light, step))


def _parts(sources: Sources, light: Pixels, step: int) -> NDArray[np.intp]:
    """A source must outshine its host's ring and the bridge between them: a rival a little, a faint one greatly."""
    hosts, guests, radii = _within(sources, sources)
    host, guest = sources[hosts], sources[guests]
    place = np.interp(radii, RINGS, np.arange(RINGS.size))
    ring = scipy.ndimage.map_coordinates(sources["rings"], [hosts, place], order=1) - host["noise"]
    bridge = np.nan_to_num(sampled(light, np.linspace(host["at"], guest["at"], 16), step)).min(axis=0)
    share = np.minimum(guest["flux"] / host["flux"], guest["peak"] / host["peak"])
    share = np.maximum(share, (guest["a"] * guest["b"] / (host["a"] * host["b"])) ** 2)
    contrast = np.exp(np.interp(np.log(share), np.log(_SHARES), np.log(_CONTRASTS)))
    contrast[host["is_star"]] = contrast[host["is_star"]].clip(max=_CONTRASTS[1])  # it has no knots
    is_radial = abs(np.sin(np.angle(guest["at"] - host["at"]) - guest["angle"])) < _SPIKE_SINE
    is_spike = host["is_star"] & is_radial & (guest["b"] < _SPIKE_Q * guest["a"]) & (share < _SHARES[0])
    is_knot = (guest["sharpness"] > _KNOT_SHARPNESS) & (radii < 1) & ~host["is_star"] & ~guest["is_star"]
    is_knot &= guest["flux"] < _SHARES[1] * host["flux"]
    is_twin = abs(guest["at"] - host["at"]) < np.minimum(guest["fwhm"], host["fwhm"])  # two blocks found it
    is_fainter = (guest["flux"] < host["flux"]) | ((guest["flux"] == host["flux"]) & (guests > hosts))
    is_outshone = guest["peak"] < contrast * np.maximum(ring, bridge / 2)
    return guests[is_fainter & (is_spike | is_knot | is_twin | is_outshone)]


def _within(hosts: Sources, guests: Sources) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[Any]]:
    """Each host and guest inside its last ring, by host, and the guest's radius in units of the isophote."""
    tree = scipy.spatial.KDTree(np.column_stack([guests["at"].real, guests["at"].imag]))
    near = tree.query_ball_point(np.column_stack([hosts["at"].real, hosts["at"].imag]), RINGS[-1] * hosts["a"])
    outer = np.repeat(np.arange(len(hosts)), [len(each) for each in near])
    inner = np.array([index for each in near for index in each], np.intp)
    offsets = (guests["at"][inner] - hosts["at"][outer]) * np.exp(-1j * hosts["angle"][outer])
    radii = np.hypot(offsets.real / hosts["a"][outer], offsets.imag / hosts["b"][outer])
    inside = radii < RINGS[-1]
    return outer[inside], inner[inside], radii[inside]
