"""Keeping the models' statistics of labels, such as class_label, up with the labels that are typed."""

import threading

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from catalog.messages import log
from catalog.observations import describe_again
from morphology.errors import MorphcatError

_LEAST_PAUSE_S, _PAUSE_S_A_GALAXY = 0.5, 1e-4


class Describer:
    """The work reads every galaxy, so the more there are, the longer a pause in the labelling it waits for."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._timer: threading.Timer | None = None
        self._working = threading.Lock()

    def labels_changed(self, galaxies: int) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = timer = threading.Timer(_LEAST_PAUSE_S + _PAUSE_S_A_GALAXY * galaxies, self._describe)
        timer.daemon = True
        timer.start()

    def finish(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._describe()

    def _describe(self) -> None:
        with self._working:
            try:
                describe_again(self._engine)
            except (MorphcatError, SQLAlchemyError) as error:
                log.warning("The models' statistics lack the new labels until you run `morphcat report`: %s", error)
