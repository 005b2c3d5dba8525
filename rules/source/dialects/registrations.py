"""How Terraform's SDKs, and the libraries that large providers have built on them, register a resource."""

import re

from rules.source.pages import Kind

# The plugin framework has a package for each kind.
FRAMEWORK_PACKAGES: dict[str, Kind] = {
    "resource": "resource",
    "datasource": "data_source",
    "ephemeral": "ephemeral_resource",
    "action": "action",
    "list": "list_resource",
    "function": "function",
}

NAMING_METHODS = (
    "Metadata",  # the plugin framework
    "ResourceType",  # the typed SDK of azurerm and azuread
)

# The first of these methods that a type has tells its kind.
METHOD_KINDS: dict[str, Kind] = {"Create": "resource", "List": "list_resource", "Read": "data_source"}

_MAP_VALUES = (
    r"[\w.]*Resource",
    r"[\w.]*DataSource",
    r"[\w.]*Description",  # vault keeps notes beside each resource
    r"tfprotov\d\.Schema",  # terraform-plugin-go, used without an SDK
)
RESOURCE_MAP = re.compile(rf"map\[string\](?:func\(\) )?\*?(?:{'|'.join(_MAP_VALUES)})\b|ourcesMap\b".encode())

# In the signature of Create, Read and the like, which mention names without registering them.
_OPERATIONS = (
    r"\.ResourceD(?:ata|iff)\b",  # SDKv2
    r"Request\b",  # the plugin framework
    r"\.ResourceFunc",  # the typed SDK of azurerm and azuread
)
OPERATION = re.compile("|".join(_OPERATIONS))

# aws generates its registries from comments such as `// @SDKResource("aws_vpc")`.
ANNOTATION = re.compile(rb'^// @((?!\w*List)\w*(?:Resource|DataSource)|Action)\("(\w+)"', re.MULTILINE)
