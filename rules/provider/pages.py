"""The two layouts of documentation that the Terraform Registry reads: resources, data sources and guides."""

LAYOUTS = (
    ("website/docs/r/", "website/docs/d/", "website/docs/guides/"),
    ("docs/resources/", "docs/data-sources/", "docs/guides/"),
)
