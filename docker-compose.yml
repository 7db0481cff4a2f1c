# PostgreSQL, the API and a worker. docs/operations.md has the first steps.
name: stackledger

x-password: &password ${POSTGRES_PASSWORD:?put a POSTGRES_PASSWORD in .env}

x-settings: &settings
  # The password stays out of the URL, where its punctuation would need escaping.
  STACKLEDGER_DATABASE_URL: postgresql://stackledger@database/stackledger
  PGPASSWORD: *password

x-service: &service
  build:
    context: .
    dockerfile: docker/Dockerfile
  volumes:
    - blobs:/data
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 70s

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: stackledger
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while a new cluster is being set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stackledger]
      interval: 3s
      retries: 20
    restart: unless-stopped

  api:
    <<: *service
    environment:
      <<: *settings
      STACKLEDGER_RUN_JOBS: "false"
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *service
    command: [worker]
    environment: *settings
    healthcheck:
      disable: true

volumes:
  database:
  blobs:
