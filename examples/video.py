"""Download a video, transcode it twenty ways in parallel, merge, and notify.

leveret worker video.py     # in one terminal
python video.py             # in another; `python video.py broken` shows the error handler
"""

import sys
import time

from leveret import TaskFailed, TaskQueue, chord, current_task

tasks = TaskQueue(queue_name="video")


@tasks.task
def download(url: str) -> str:
    return url.rpartition("/")[2]


@tasks.task(retry_on=OSError)
def transcode(height: int, file: str) -> str:
    if file == "broken.mov":
        raise ValueError(f"{file} is not a video")
    for second in range(5):
        time.sleep(0.01)
        current_task().progress(second + 1, 5)
    return f"{height}p-{file}"


@tasks.task
def merge(renditions: list[str]) -> str:
    return f"playlist of {len(renditions)}"


@tasks.task
def notify(outcome: str, detail: str | TaskFailed) -> str:
    print(message := f"{outcome}: {detail}")
    return message


if __name__ == "__main__":
    name = sys.argv[1] if len(sys.argv) > 1 else "holiday"
    renditions = [transcode.s(height) for height in range(100, 2100, 100)]
    flow = download.s(f"https://example.com/{name}.mov").then(chord(renditions, merge))
    flow.then(notify, "done").error(notify, "failed")
    try:
        print(tasks.enqueue(flow).get(timeout=60)[-1])
    except TaskFailed as failure:
        print(failure)
