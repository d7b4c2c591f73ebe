"""What has become of a run's galaxies so far."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # added, changed, failed, and each of sdss_galaxy's flags
    first_failure: str | None = None
    new_redshifts: set[int] = field(default_factory=set)  # galaxy_ids that had cutouts at another redshift

    def count_failures(self, reasons: dict[str, str]) -> None:
        self.counts["failed"] += len(reasons)
        self.first_failure = self.first_failure or next((f"{item}: {why}" for item, why in reasons.items()), None)
