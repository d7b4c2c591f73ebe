"""Where a database is, kept apart from its password."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from morphology.errors import InvalidInputError

SCHEMA = "morphcat"
SESSION_SETTINGS = {
    "search_path": f"{SCHEMA},public",
    # galaxy_summary joins over a dozen tables. Past the usual limits, a join to it could build all of it first.
    **dict.fromkeys(("join_collapse_limit", "from_collapse_limit", "geqo_threshold"), "20"),
    "jit": "off",  # compiling a query on so wide a view takes longer than running it
}
_SECRETS = ("password", "sslpassword", "oauth_client_secret")


@dataclass(frozen=True, slots=True)
class Address:
    parameters: dict[str, str]  # libpq's keywords
    secrets: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read a PostgreSQL URL, with or without SQLAlchemy's driver name, or libpq's ``key=value`` form."""
        try:
            parsed = conninfo_to_dict(re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url.strip()))
        except psycopg.ProgrammingError:
            parsed = {}  # libpq's message quotes the URL, password and all
        parameters = {key: str(value) for key, value in parsed.items()}
        # An unescaped @ or / in a password spills the rest of it into these, and from them into error messages.
        if not parameters or any("@" in parameters.get(key, "") for key in ("host", "port", "dbname")):
            raise InvalidInputError(
                "The database URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with any @, / or % in the password as %40, %2F or %25."
            )
        return cls(parameters, {key: parameters.pop(key) for key in _SECRETS if key in parameters})

    @property
    def url(self) -> str:
        """A URL for other programs. It holds no password."""
        rest = dict(self.parameters)
        user = quote(rest.pop("user"), safe="") + "@" if "user" in rest else ""
        database = quote(rest.pop("dbname", ""), safe="")
        host = rest.pop("host") if re.fullmatch(r"[\w.-]+", rest.get("host", "")) else ""
        port = ":" + rest.pop("port") if host and "port" in rest else ""
        query = "?" + urlencode(rest, safe="/", quote_via=quote) if rest else ""
        return f"postgresql://{user}{host}{port}/{database}{query}"

    @property
    def with_secrets(self) -> str:
        """For a child process's environment, never for output."""
        return make_conninfo("", **self.parameters, **self.secrets)

    def client_environment(self) -> dict[str, str]:
        """The environment for psql or pg_dump; on a command line, other accounts could read the password."""
        password = {"PGPASSWORD": self.secrets["password"]} if "password" in self.secrets else {}
        options = " ".join(f"-c {name}={value}" for name, value in SESSION_SETTINGS.items())
        return {**os.environ, **password, "PGOPTIONS": options}

    def connect(self) -> psycopg.Connection:
        defaults = {"connect_timeout": "20", "application_name": "morphcat"}
        conninfo = make_conninfo(self.with_secrets, **(defaults | self.parameters | {"client_encoding": "UTF8"}))
        connection = psycopg.connect(conninfo)
        connection.execute("; ".join(f"SET {name} = {value}" for name, value in SESSION_SETTINGS.items()).encode())
        connection.commit()
        return connection
