"""Running morphcat's own commands by the clock, with all state in the database."""
