# Set POSTGRES_PASSWORD and LEVERET_API_KEY, then: docker compose up --scale worker=3
x-leveret: &leveret
  build:
    context: .
    args:
      APP_DIR: ${APP_DIR:-examples}
      APP: ${APP:-video}
  environment:
    LEVERET_DATABASE_URL: postgresql://leveret@postgres/leveret
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    LEVERET_API_KEY: ${LEVERET_API_KEY:?choose a key}
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 35s

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: leveret
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, leveret]
      interval: 5s
    restart: unless-stopped

  server:
    <<: *leveret
    command: [leveret, server, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8001:8001

  worker:
    <<: *leveret
    command: [leveret, worker]
    healthcheck:
      test: [CMD, leveret, health, --worker]
      interval: 15s
      start_period: 30s

volumes:
  postgres:
