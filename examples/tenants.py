"""Three tenants share a worker. A small one's export does not wait for a large one's backlog.

leveret worker tenants.py   # in one terminal
python tenants.py           # in another
"""

import time

from leveret import TaskQueue

tasks = TaskQueue(queue_name="exports")

WEIGHTS = {"free": 1, "business": 3}
PLANS = {"initech": "free", "globex": "business", "acme": "free"}


@tasks.task(fair_key="{tenant}")
def export(tenant: str, report_id: int) -> float:
    time.sleep(0.01)
    return time.time()


def export_for(tenant: str, report_ids: range):
    weighted = export.options(fair_weight=WEIGHTS[PLANS[tenant]])
    return weighted.map((tenant, report_id) for report_id in report_ids)


if __name__ == "__main__":
    backlogs = [export_for(tenant, range(200)) for tenant in ("initech", "globex")]
    [done_at] = export_for("acme", range(1)).get()
    later = sum(moment > done_at for backlog in backlogs for moment in backlog.get())
    print(f"acme came last, and overtook {later} of 400 exports.")
