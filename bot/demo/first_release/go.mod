module github.com/example/terraform-provider-nimbus

go 1.22
