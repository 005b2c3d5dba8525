# App Engine's flexible environment, with Cloud SQL for PostgreSQL. See docs/operations.md.
runtime: custom
env: flex

# Written by `tftriage setup --app-engine`, and ignored by git.
includes:
  - secrets.yaml

beta_settings:
  cloud_sql_instances: PROJECT:REGION:INSTANCE

# Two, so that one takes deliveries while the other restarts. The queue absorbs bursts.
manual_scaling:
  instances: 2

resources:
  cpu: 1
  memory_gb: 1.6  # the default 0.6 leaves no room for git to clone a large provider
  disk_size_gb: 20

liveness_check:
  path: /healthz

readiness_check:
  path: /readyz
