# Two replicas on PostgreSQL, behind nginx with TLS. docs/deployment.md has the steps.
name: browsergate

services:
  browsergate:
    build: ..
    restart: unless-stopped
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      BROWSERGATE_CONFIG: /config/browsergate.toml
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      # Callers come only through nginx, which sets X-Forwarded-For itself.
      FORWARDED_ALLOW_IPS: "*"
      # Each is passed on if it is set, here or in .env.
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      HYPERBROWSER_API_KEY:
      BRAVE_API_KEY:
      BROWSERGATE_WEBHOOK_SECRET:
      OTEL_EXPORTER_OTLP_ENDPOINT:
    volumes:
      # The folder, since a mounted file would not follow an editor that replaces it.
      - ./config:/config:ro
      - state:/state
      - keys:/keys
    read_only: true
    tmpfs:
      - /tmp
      - /home/browsergate:uid=10001
    # Chromium's sandbox makes namespaces and a chroot, which Docker's seccomp profile allows only to containers that
    # list these two. The process holds neither: it is not root, and cannot gain privileges.
    cap_drop: [ALL]
    cap_add: [SYS_ADMIN, SYS_CHROOT]
    security_opt: ["no-new-privileges:true"]
    # Longer than server.shutdown_seconds.
    stop_grace_period: 40s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as u; u.build_opener(u.ProxyHandler({})).open("http://127.0.0.1:8931/readyz")
      interval: 10s
      timeout: 5s
      start_period: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: browsergate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, browsergate]
      interval: 3s
      retries: 20

  nginx:
    image: nginx:stable
    restart: unless-stopped
    depends_on:
      browsergate:
        condition: service_healthy
        # nginx looks the replicas' addresses up once, as it starts.
        restart: true
    ports:
      - ${LISTEN:-127.0.0.1:8443}:8443
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    secrets: [tls_cert, tls_key]

secrets:
  tls_cert:
    file: tls/cert.pem
  tls_key:
    file: tls/key.pem

volumes:
  postgres:
  state:
  keys:
