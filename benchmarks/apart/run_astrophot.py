"""AstroPhot (Stone et al. 2023), fitting bands jointly: each galaxy's CPU seconds, and its Re and n by band.

The bands share a centre and an ellipse. The sky is known to be zero.
"""

import json
import time
from pathlib import Path

import astrophot as ap
import numpy as np

given = np.load("given.npz")
scale = float(given["scale"])


def fitted(images, sigmas, psfs):
    start, models = time.process_time(), []
    for band, (image, sigma, psf) in enumerate(zip(images, sigmas, psfs, strict=True)):
        target = ap.TargetImage(name=f"image{band}", data=image, variance=sigma**2, psf=psf, pixelscale=scale)
        models.append(ap.Model(name=f"band{band}", model_type="sersic galaxy model", target=target, psf_convolve=True))
    leader = models[len(models) // 2]
    leader.initialize()
    for model in models:
        if model is not leader:
            model.center, model.q, model.PA = leader.center, leader.q, leader.PA
    targets = ap.TargetImageList([model.target for model in models])
    group = ap.Model(name="bands", model_type="group model", models=models, target=targets)
    group.initialize()
    ap.fit.LM(group, verbose=0).fit()
    return time.process_time() - start, [(float(model.Re.value), float(model.n.value)) for model in models]


galaxies = list(zip(given["images"], given["sigmas"], given["psfs"], strict=True))
Path("found.json").write_text(json.dumps([fitted(*galaxy) for galaxy in (galaxies[0], *galaxies)][1:]))
