name: Bug report
description: Something does not work as documented.
body:
  - {type: input, id: terraform, attributes: {label: Terraform Version}, validations: {required: true}}
  - {type: input, id: provider, attributes: {label: Provider Version}, validations: {required: true}}
  - {type: input, id: resources, attributes: {label: Affected Resources}}
  - {type: textarea, id: configuration, attributes: {label: Configuration, render: hcl}}
  - {type: textarea, id: output, attributes: {label: Panic Output, render: shell}}
  - {type: textarea, id: actual, attributes: {label: Actual Behaviour}}
