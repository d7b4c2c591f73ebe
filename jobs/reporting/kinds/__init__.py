"""A module for each kind of model, named after it, with its section's ``TITLE``, ``ABSENT`` advice and ``section``."""
