"""Who may use the explorer: whoever has its secret, from its own pages, by a name for this machine."""

import re
from secrets import compare_digest, token_urlsafe
from urllib.parse import urlencode

from flask import Response, g, render_template, request

_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # a tunnel may change the port
_REFUSAL = (
    "morphcat explore refused this request. Open the whole address that it printed, with its token. "
    "The token changes each time that it is started."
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
        """The answer to a request that is not the user's own, or that comes by a link from elsewhere."""
        if not _HOST.fullmatch(request.headers.get("Host", "")):  # that site could read what was typed into a form
            return Response(_REFUSAL, 403, mimetype="text/plain")
        is_visit = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if is_visit or _is_from_here():
            token = request.args.get("token", "").rpartition("token=")[2].strip()  # the form takes a whole address
            g.gave_secret = self._is_secret(token) or self._single_use.pop(token, False)
        if _is_from_here() and (g.gave_secret or self._is_secret(request.cookies.get(self._cookie, ""))):
            return None
        view = [(name, value) for name, value in request.args.items(multi=True) if name != "token"]
        if g.get("gave_secret"):  # a page of our own asks again, or else Reload and Back would be the other site's too
            return Response(render_template("door.html"), headers={"Refresh": f"0; url=?{urlencode(view)}"})
        if is_visit:
            return Response(render_template("door.html", refusal=_REFUSAL, view=view), 403)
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
