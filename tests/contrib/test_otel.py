import httpx
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from leveret import current_task
from leveret.contrib.otel import instrument

TRACED = """
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from leveret import TaskQueue
    from leveret.contrib.otel import instrument

    trace.set_tracer_provider(provider := TracerProvider())
    tasks = TaskQueue({})
    instrument(tasks, provider)

    @tasks.task
    async def trace_id():
        return trace.get_current_span().get_span_context().trace_id
"""


def test_spans_follow_a_workflow_through_a_retry(tasks, queue):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    instrument(tasks, provider), instrument(tasks, provider)
    step = tasks.task("step", retry_delay=0)(lambda: 1 / (current_task().attempts - 1))
    results = tasks.enqueue(step.s().then(step))
    queue.drain(raise_errors=False)
    send, *runs = exporter.get_finished_spans()
    assert (send.name, send.kind) == ("send default", SpanKind.PRODUCER)
    assert send.attributes["messaging.batch.message_count"] == 2
    assert {(run.name, run.kind, run.parent.span_id) for run in runs} == {
        ("process default", SpanKind.CONSUMER, send.context.span_id)
    }
    assert [run.status.status_code for run in runs] == [StatusCode.ERROR, StatusCode.UNSET] * 2
    assert runs[0].attributes["error.type"] == "ZeroDivisionError"
    assert runs[3].attributes["messaging.message.id"] == results[1].id


def test_the_context_crosses_http_and_processes(sqlite_project):
    server = sqlite_project.server()
    sqlite_project.write("tasks.py", TRACED.format(repr(server.url)))
    sqlite_project.worker()
    program = """
from tasks import provider, trace_id
with provider.get_tracer("shop").start_as_current_span("checkout") as span:
    print(trace_id().get(timeout=30) == span.get_span_context().trace_id)
"""
    assert sqlite_project.python("-c", program).stdout == "True\n"
    headers = {"traceparent": f"00-{77:032x}-{1:016x}-01"}
    call = {"task_name": "tasks.trace_id", "module_path": "tasks"}
    sent = httpx.post(f"{server.url}/api/v1/enqueue", json=call, headers=headers).json()
    answer = httpx.get(f"{server.url}/api/v1/tasks/{sent['task_id']}/result?wait=30", timeout=40)
    assert answer.json()["result"] == "77"
