"""AutoProf's default pipeline (Stone et al. 2021), with no plots: each image's CPU seconds, or null if it failed."""

import json
import time
from pathlib import Path

import numpy as np
from astropy.io import fits
from autoprof.Pipeline import Isophote_Pipeline

given, pipeline, found = np.load("given.npz"), Isophote_Pipeline(), []
options = {"ap_image_file": "image.fits", "ap_pixscale": float(given["scale"]), "ap_zeropoint": 22.5}
for image in (given["images"][0], *given["images"]):
    fits.writeto("image.fits", image, overwrite=True)
    start = time.process_time()
    failed = pipeline.Process_Image(options | {"ap_set_psf": float(given["fwhm_pix"])}) == 1
    found.append(None if failed else time.process_time() - start)
Path("found.json").write_text(json.dumps(found[1:]))
