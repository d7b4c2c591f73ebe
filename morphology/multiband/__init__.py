"""One Sersic profile fitted to all of a galaxy's bands at once."""
