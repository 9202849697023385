"""Django: each customer times their own report. The whole project is this one file.

leveret worker reports.py               # in one terminal
python reports.py runserver             # in another
curl -d 'cron=0 9 * * MON' -d timezone=Europe/Madrid localhost:8000/customers/42/report
"""

import sys

from django.conf import settings
from django.core.management import execute_from_command_line
from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.urls import path

from leveret import LeveretError, current_task
from leveret.contrib.django import tasks

if not settings.configured:
    settings.configure(
        DEBUG=True,
        ROOT_URLCONF="reports",
        SECRET_KEY="only an example",  # noqa: S106
        INSTALLED_APPS=["leveret.contrib.django"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "reports.db"}},
    )


@tasks.task
def send_report(customer_id: int) -> None:
    print(f"The report for customer {customer_id}, due {current_task().tick}")


def time_report(request: HttpRequest, customer_id: int) -> JsonResponse:
    name, form = f"report:{customer_id}", request.POST
    try:
        with transaction.atomic():  # The schedule commits with whatever else is saved here.
            call = send_report.s(customer_id)
            tasks.schedule(name, call, form.get("cron"), timezone=form.get("timezone"))
    except LeveretError as error:
        return JsonResponse({"error": str(error)}, status=400)
    return JsonResponse({"next": next(tasks.schedules(name)).next_at})


urlpatterns = [path("customers/<int:customer_id>/report", time_report)]

if __name__ == "__main__":
    execute_from_command_line(sys.argv)
