"""FastAPI: run a worker, enqueue in the request's transaction, and mount the dashboard.

    uvicorn web:app
    curl -X POST 'localhost:8000/reports?title=Sales'

The dashboard is at localhost:8000/queue. This needs SQLAlchemy.
"""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from leveret import TaskQueue, current_task
from leveret.server import create_app

DATABASE_URL = "sqlite:///web.db"

tasks = TaskQueue(DATABASE_URL)
engine = create_engine(DATABASE_URL)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with tasks.worker(concurrency=2):
        yield


app = FastAPI(lifespan=lifespan)
app.mount("/queue", create_app(tasks))


class Base(DeclarativeBase):
    pass


class Report(Base):
    __tablename__ = "reports"
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]
    task_id: Mapped[str | None]


@tasks.task
def render(report_id: int) -> str:
    with Session(engine) as session:
        title = session.get_one(Report, report_id).title
    for page in range(10):
        time.sleep(0.1)
        current_task().progress(page + 1, 10, f"Rendering {title}")
    return f"{title}.pdf"


def open_session() -> Iterator[Session]:
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        yield session


Database = Annotated[Session, Depends(open_session)]


@app.post("/reports", status_code=202)
def order_report(title: str, session: Database):
    session.add(report := Report(title=title))
    session.flush()
    report.task_id = render.options(connection=session)(report.id).id
    session.commit()  # The row and its task appear together.
    return {"id": report.id}


@app.get("/reports/{report_id}")
def show_report(report_id: int, session: Database):
    if (report := session.get(Report, report_id)) is None:
        raise HTTPException(404)
    info = tasks.result(report.task_id).info()
    return {"status": info.status, "progress": info.progress, "file": info.result}
