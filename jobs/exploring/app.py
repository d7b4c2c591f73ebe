"""The web application: its pages, its guard, and how errors reach the user."""

import psycopg
from flask import Flask, Response, render_template, request, send_file
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException, InternalServerError

from jobs.exploring import browsing, exporting, galaxy, labelling, repairing
from jobs.exploring.guard import Guard
from jobs.exploring.plots import plotly_script
from jobs.exploring.selection import address
from jobs.exploring.session import Session
from jobs.reporting.page import FILTERS
from morphology.errors import MorphcatError


def create_app(session: Session, guard: Guard) -> Flask:
    app = Flask(__name__)
    app.extensions["session"] = session
    app.jinja_env.filters |= FILTERS
    app.jinja_env.globals |= {"address": address, "explorer": session}
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.before_request(guard.check)
    app.after_request(guard.finish)
    for module in (browsing, exporting, galaxy, labelling, repairing):
        app.register_blueprint(module.pages)
    app.add_url_rule("/static/plotly.js", view_func=_plotly)
    for error in (MorphcatError, HTTPException, SQLAlchemyError, psycopg.Error, OSError):
        app.register_error_handler(error, _explain)
    return app


def _plotly() -> Response:
    return send_file(plotly_script())


def _explain(error: Exception) -> Response:
    """A page for the address bar, and plain words for a script."""
    if isinstance(error, InternalServerError):
        status, message = 500, "morphcat failed here. The terminal that runs `morphcat explore` has the details."
    elif isinstance(error, HTTPException):
        status, message = error.code or 400, str(error.description)
    elif isinstance(error, MorphcatError):
        status, message = 400, str(error)
    elif isinstance(error, OSError):
        status, message = 503, f"{error}. What was stored is safe."
    else:
        status, message = 503, f"The database failed: {getattr(error, 'orig', error)}. What was stored is safe."
    if "text/html" in request.headers.get("Accept", ""):
        return Response(render_template("error.html", message=message), status)
    return Response(message, status, mimetype="text/plain")
