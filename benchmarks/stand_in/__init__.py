"""A loopback stand-in for SDSS's query service and file archive. ``legacy`` has one for the other services.

Real: the archive's files, the tables' columns and types, and the photometry of field 94-1-12.

Made up: that field is a repeat observation with no primary objects, spectra or votes, so its secondary objects are
relabelled primary, and every redshift, spectral quantity, vote and DR7 ID is invented (see ``contents``).

    with StandIn() as sdss:  # MORPHCAT_SKYSERVER_URL and MORPHCAT_SAS_URL point at it until the block ends
        ingest_sdss(catalog, SdssRequest(cone=FIELD_CONE))
"""

from benchmarks.stand_in.contents import EDGE_CONE, FIELD_CONE, LARGE_CONE, PAIR_CONE
from benchmarks.stand_in.server import FAULTS, StandIn

__all__ = ["EDGE_CONE", "FAULTS", "FIELD_CONE", "LARGE_CONE", "PAIR_CONE", "StandIn"]
