"""`--detect`: finding the galaxies on mosaics, as the rows that a catalog of them would have given."""
