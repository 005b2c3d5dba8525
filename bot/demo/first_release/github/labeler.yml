service/compute:
  - internal/services/compute/**/*
service/networking:
  - internal/services/network/**/*
service/storage:
  - internal/services/storage/**/*
