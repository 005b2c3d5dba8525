settings:
  behaviours:
    # Its labels are defined in Terraform, under infrastructure/repository, so one made here would be unmanaged.
    create_labels: false
