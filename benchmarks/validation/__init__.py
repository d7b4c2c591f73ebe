"""Each command prints the full tables behind a page under docs/validation, which quotes their main rows."""
