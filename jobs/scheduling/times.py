"""When a cron expression next falls due."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterError, croniter

from morphology.errors import InvalidInputError


def next_time(cron: str, time_zone: str, after: datetime) -> datetime:
    """The first time after ``after`` at which the zone's clocks match.

    When the clocks go back, a repeated time counts once. When they go forward, a skipped time comes an hour late.
    """
    try:
        zone = ZoneInfo(time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(f"{time_zone!r} is not a time zone. Give one such as Europe/Paris or UTC.") from None
    if len(cron.split()) != 5 and not cron.startswith("@"):
        raise InvalidInputError(
            f"{cron!r} is not a cron expression. Give minute, hour, day, month and weekday in quotes, "
            "such as '30 2 * * *', or @hourly, @daily, @weekly or @monthly."
        )
    try:
        clock = croniter(cron, after.astimezone(zone).replace(tzinfo=None, fold=0))
        while (due := clock.get_next(datetime).replace(tzinfo=zone).astimezone(UTC)) <= after:
            pass
    except CroniterError as error:
        raise InvalidInputError(f"The cron expression {cron!r} is wrong, or never falls due: {error}") from None
    return due
