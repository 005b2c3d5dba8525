settings:
  labels:
    # Its service labels are feature/<name>, also for a package that its labeler does not list yet.
    service/*: feature/*
