"""HTTP enqueues from many connections, with as little work on the client's side as can be."""

import asyncio
import json
import time


async def _enqueue_from_one(port, numbers, module):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for number in numbers:
        body = json.dumps({"task_name": "noop", "module_path": module, "args": [number]})
        head = f"POST /api/v1/enqueue HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode())
        answer = (await reader.readuntil(b"\r\n\r\n")).lower()
        assert answer.startswith(b"http/1.1 201"), answer
        await reader.readexactly(int(answer.partition(b"content-length:")[2].split()[0]))
    writer.close()


def enqueue_rate(port, count, module, connections=32):
    async def run():
        shares = (range(first, count, connections) for first in range(connections))
        await asyncio.gather(*(_enqueue_from_one(port, share, module) for share in shares))

    began = time.monotonic()
    asyncio.run(run())
    return count / (time.monotonic() - began)
