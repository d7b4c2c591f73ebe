"""Keeping the models' statistics of labels, such as class_label, up with the labels that are typed."""

import threading
import time

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from catalog.messages import log
from catalog.observations import describe_again
from morphology.errors import MorphcatError

_LEAST_PAUSE_S = 0.5


class Describer:
    """The work takes many seconds on a survey, so it waits for a pause in the labelling as long as itself."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._pause_s = engine, _LEAST_PAUSE_S
        self._timer: threading.Timer | None = None
        self._working = threading.Lock()

    def labels_changed(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = timer = threading.Timer(self._pause_s, self._describe)
        timer.daemon = True
        timer.start()

    def finish(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._describe()

    def _describe(self) -> None:
        with self._working:
            start = time.monotonic()
            try:
                describe_again(self._engine)
            except (MorphcatError, SQLAlchemyError) as error:
                log.warning("The models' statistics lack the new labels until you run `morphcat report`: %s", error)
            self._pause_s = max(time.monotonic() - start, _LEAST_PAUSE_S)
