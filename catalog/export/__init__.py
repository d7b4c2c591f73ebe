"""A query's result as a file or an astropy Table."""
