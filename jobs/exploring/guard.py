"""Who may use the explorer: whoever has its secret, from its own pages, by a name for this machine."""

import re
from secrets import compare_digest, token_urlsafe

from flask import Response, g, request

_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # a tunnel may change the port
_REFUSAL = (
    "morphcat explore refused this request. Paste the whole address that it printed, with its token, into the "
    "browser's address bar. The token changes each time that it is started.\n"
)
_HEADERS = {
    # Plotly styles its own elements, and draws densities as data URIs.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, port: int) -> None:
        self.secret = token_urlsafe(24)
        self._cookie = f"morphcat-{port}"  # a browser shares cookies among ports, and two explorers may be running
        self._single_use: dict[str, bool] = {}

    def single_use_secret(self) -> str:
        self._single_use[secret := token_urlsafe(24)] = True
        return secret

    def check(self) -> Response | None:
        """The refusal of a request that is not the user's own."""
        if _HOST.fullmatch(request.headers.get("Host", "")) and _is_from_here():
            token = request.args.get("token", "")
            g.gave_secret = self._is_secret(token) or self._single_use.pop(token, False)
            if g.gave_secret or self._is_secret(request.cookies.get(self._cookie, "")):
                return None
        return Response(_REFUSAL, 403, mimetype="text/plain")

    def finish(self, response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        if g.get("gave_secret"):
            response.set_cookie(self._cookie, self.secret, httponly=True, samesite="Strict")
        return response

    def _is_secret(self, text: str) -> bool:
        return compare_digest(text.encode(), self.secret.encode())


def _is_from_here() -> bool:
    """Another port of this machine is another site, though the browser would send it the cookie."""
    own, headers = f"http://{request.headers['Host']}", request.headers
    return (
        headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        and headers.get("Origin", own) == own
        and headers.get("Referer", f"{own}/").startswith(f"{own}/")
    )
