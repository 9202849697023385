"""A document pipeline that learns its shape as it runs, and waits for an approval.

leveret worker documents.py     # in one terminal
python documents.py             # in another
"""

import time
from datetime import timedelta

from leveret import TaskQueue, group, step

tasks = TaskQueue()


def split(document: str) -> list[str]:
    print(f"Splitting {document}")
    return [f"{document}, page {n}" for n in (1, 2, 3)]


def publish(texts: list[str], approver: str) -> str:
    return f"{len(texts)} pages published, approved by {approver}"


@tasks.task
def read(page: str) -> str:
    return f"The text of {page}"


@tasks.task
def review(document: str) -> str:
    pages = step.run("split", split, document)
    texts = step.call("read", group(read.s(page) for page in pages))
    try:
        approver = step.receive("approval", timeout=timedelta(days=3))
    except TimeoutError:
        return "Nobody approved it"
    return step.run("publish", publish, texts, approver)


if __name__ == "__main__":
    result = review("contract.pdf")
    while "approval" not in (result.info().waiting_for or ""):
        time.sleep(0.1)
    print("Waiting for", result.info().waiting_for)
    result.send("approval", "the legal team")
    print(result.get(timeout=30))
