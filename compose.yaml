# One replica on SQLite. Run `tftriage setup --output tftriage.env` first, and put an HTTPS proxy in front of the port.
services:
  tftriage:
    build: .
    env_file: tftriage.env
    ports:
      - "127.0.0.1:8080:8080"
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 25s  # the server drains for up to 20
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL

volumes:
  data:
