"""Fixed facts of the survey."""

from typing import NamedTuple

RELEASE = 17
ORIGIN = f"SDSS DR{RELEASE}"  # as failures and cutouts record it
BANDS = "ugriz"
ZEROPOINT_MAG = 22.5  # of one nanomaggy
PIXEL_ARCSEC = 0.396
FRAME_SHAPE = (1489, 2048)
FIELD_STEP_ROWS = 1361  # a frame's last 128 rows are the next field's first


class Field(NamedTuple):
    run: int
    camcol: int
    number: int

    def __str__(self) -> str:
        return f"{self.run}-{self.camcol}-{self.number}"

    def along_scan(self, steps: int) -> "Field":
        return self._replace(number=self.number + steps)

    def frame_path(self, band: str) -> str:
        name = f"frame-{band}-{self.run:06d}-{self.camcol}-{self.number:04d}.fits.bz2"
        return f"dr{RELEASE}/eboss/photoObj/frames/301/{self.run}/{self.camcol}/{name}"

    def psf_path(self) -> str:
        return self._reduction_path(f"psField-{self.run:06d}-{self.camcol}-{self.number:04d}.fit")

    def mask_path(self, band: str) -> str:
        return self._reduction_path(f"fpM-{self.run:06d}-{band}{self.camcol}-{self.number:04d}.fit.gz")

    def _reduction_path(self, name: str) -> str:
        return f"dr{RELEASE}/eboss/photo/redux/301/{self.run}/objcs/{self.camcol}/{name}"
