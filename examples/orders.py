"""An order and its e-mail in one transaction, and a partner's API held to its limits.

leveret worker orders.py    # in one terminal
python orders.py            # in another
"""

import sqlite3
import time
from contextlib import closing, suppress

from leveret import TaskQueue

tasks = TaskQueue("sqlite:///shop.db")


@tasks.task(unique=True)
def send_confirmation(order_id: int) -> None:
    print(f"Mailed the confirmation of order {order_id}")


@tasks.task(rate_limit="5/s", concurrency=2, concurrency_key="{customer}")
def tell_partner(customer: str, order_id: int) -> float:
    called_at = time.time()
    time.sleep(0.1)
    return called_at


def place_order(database: sqlite3.Connection, customer: str, cents: int):
    with database:  # commits, or rolls back on an exception
        insert = "INSERT INTO orders (customer, cents) VALUES (?, ?)"
        order_id = database.execute(insert, (customer, cents)).lastrowid
        send_confirmation.options(connection=database)(order_id)
        call = tell_partner.options(connection=database)(customer, order_id)
        if cents <= 0:
            raise ValueError("The card was declined.")
    return call


if __name__ == "__main__":
    with closing(sqlite3.connect("shop.db")) as database:
        database.execute("CREATE TABLE IF NOT EXISTS orders (customer text, cents integer)")
        with suppress(ValueError):
            place_order(database, "declined", 0)  # No order, so no e-mail either.
        calls = [place_order(database, f"customer {n % 3}", 1999) for n in range(12)]
    times = [call.get(timeout=60) for call in calls]
    print(f"{len(times)} calls to the partner took {max(times) - min(times):.1f} s")
