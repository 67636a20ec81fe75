# docker-compose up                        serves a sample of made-up listings
# LISTINGS=./exports docker-compose up     serves a folder of your own
# The page is then at http://localhost:8000, and its token is in: docker-compose exec web cat /data/secrets/token
# See docs/deployment.md. Other HAGGLER_* settings go in a file named .env beside this one.

name: haggler

x-haggler: &haggler
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  logging: &logging
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-market: &market
  # A market keeps every listing that it was given, so the made-up sample has a market to itself.
  HAGGLER_MARKET: /data/markets/market${LISTINGS:+-own}
  HAGGLER_QDRANT_URL: ${HAGGLER_QDRANT_URL:-http://qdrant:6333}
  HAGGLER_QDRANT_API_KEY: ${HAGGLER_QDRANT_API_KEY:-}

x-server: &server
  HAGGLER_HOST: 0.0.0.0
  HAGGLER_TOKEN: ${HAGGLER_TOKEN:-}
  HAGGLER_TOKEN_FILE: /data/secrets/token # made at the first start, unless HAGGLER_TOKEN is set
  HAGGLER_METRICS_HOST: 0.0.0.0
  HAGGLER_METRICS_PORT: "9090"
  HAGGLER_LOG_FORMAT: ${HAGGLER_LOG_FORMAT:-json}

x-valuation: &valuation
  HAGGLER_VALUATION: valuation:50051
  HAGGLER_VALUATION_TOKEN: ${HAGGLER_TOKEN:-}
  HAGGLER_VALUATION_TOKEN_FILE: /data/secrets/token
  HAGGLER_VALUATION_TLS: "false" # the call stays on this project's own network

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 120s

services:
  qdrant:
    image: qdrant/qdrant:v1.20.2-unprivileged
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    networks: [store]
    volumes:
      - qdrant:/qdrant/storage
    logging: *logging
    healthcheck:
      <<: *health
      test: # the image has bash, but no curl or wget
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/6333 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3
          && read -r _ status _ <&3 && test "$$status" = 200

  indexer:
    <<: *haggler
    command: [index, /listings]
    environment:
      <<: *market
      HAGGLER_SHARDS: ${HAGGLER_SHARDS:-1}
      HAGGLER_REPLICAS: ${HAGGLER_REPLICAS:-1}
    networks: [default, store]
    volumes:
      - markets:/data/markets
      - cache:/data/cache
      - type: bind
        source: ${LISTINGS:-./haggler_console/sample}
        target: /listings
        read_only: true
    depends_on:
      qdrant: { condition: service_healthy }

  valuation:
    <<: *haggler
    command: [serve, --port, "50051"]
    restart: unless-stopped
    stop_grace_period: 15s
    environment:
      <<: [*market, *server]
    networks: [default, store]
    ports:
      - 127.0.0.1:${VALUATION_PORT:-50051}:50051 # a range, such as 50061-50063, for replicas
    volumes:
      - markets:/data/markets
      - cache:/data/cache
      - secrets:/data/secrets
    healthcheck:
      <<: *health
      test: [CMD, haggler, health, "127.0.0.1:50051"]
    depends_on:
      qdrant: { condition: service_healthy }
      indexer: { condition: service_completed_successfully }

  agent:
    <<: *haggler
    command: [agent, --port, "50052"]
    restart: unless-stopped
    stop_grace_period: 15s
    environment:
      <<: [*server, *valuation]
      HAGGLER_SESSIONS: /data/sessions/sessions.db
      HAGGLER_BACKEND: ${HAGGLER_BACKEND:-planner}
      HAGGLER_STOCK: ${STOCK_FILE:+/stock/${STOCK_FILE}}
    ports:
      - 127.0.0.1:${AGENT_PORT:-50052}:50052
    volumes:
      - sessions:/data/sessions
      - cache:/data/cache
      - secrets:/data/secrets
      - type: bind # the folder, since a mounted file would not follow an editor's save
        source: ${STOCK_FOLDER:-./haggler_console/sample}
        target: /stock
        read_only: true
    healthcheck:
      <<: *health
      test: [CMD, haggler, health, "127.0.0.1:50052"]
    depends_on:
      valuation: { condition: service_healthy }

  web:
    <<: *haggler
    command: [web, --port, "8000"]
    restart: unless-stopped
    stop_grace_period: 15s
    environment:
      <<: [*server, *valuation]
      HAGGLER_AGENT: agent:50052
      HAGGLER_AGENT_TOKEN: ${HAGGLER_TOKEN:-}
      HAGGLER_AGENT_TOKEN_FILE: /data/secrets/token
      HAGGLER_AGENT_TLS: "false"
    ports:
      - 127.0.0.1:${WEB_PORT:-8000}:8000
    volumes:
      - secrets:/data/secrets
    healthcheck:
      <<: *health
      test: [CMD, haggler, health, "http://127.0.0.1:8000"]
    depends_on:
      agent: { condition: service_healthy }

networks:
  store: # Qdrant has no key here, so it publishes no port and only its two users share its network
    internal: true

volumes:
  qdrant:
  markets:
  sessions:
  secrets:
  cache:
