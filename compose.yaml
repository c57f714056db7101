# nginx in front of three replicas: `docker compose up --build`, then open localhost:8080.
services:
  backsweep:
    build: .
    deploy:
      replicas: 3
    environment:
      - BACKSWEEP_PREFIX
      - BACKSWEEP_CORS
    init: true
    read_only: true
    tmpfs: [/tmp] # The fork server's socket.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s # Requests under way have ten seconds to finish.
    restart: unless-stopped

  nginx:
    image: nginx:stable-alpine
    depends_on:
      backsweep:
        condition: service_healthy
        restart: true # nginx looks up the replicas' addresses only as it starts.
    ports: ["8080:8080"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    restart: unless-stopped
