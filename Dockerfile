FROM python:3.13-slim

# The folder that holds your app, and the APP within it.
ARG APP_DIR=examples
ARG APP=video

ENV PYTHONUNBUFFERED=1 \
    LEVERET_APP=$APP \
    LEVERET_DATABASE_URL=sqlite:////data/leveret.db

WORKDIR /leveret
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir --constraint constraints.txt ".[mongodb]" \
    && useradd --uid 10001 --create-home leveret \
    && install --directory --owner leveret /data

WORKDIR /app
COPY $APP_DIR .
RUN if [ -f requirements.txt ]; then pip install --no-cache-dir --requirement requirements.txt; fi

USER 10001
VOLUME /data
EXPOSE 8001
HEALTHCHECK --interval=15s --start-period=30s CMD ["leveret", "health"]
CMD ["leveret", "server", "--host", "0.0.0.0", "--worker"]
