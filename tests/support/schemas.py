"""A small provider whose schemas change from release to release."""

import json

REPOSITORY = "example/terraform-provider-acme"
PACKAGE = "internal/services/web"
HEADER = f"""package web

import (
\t"github.com/{REPOSITORY}/internal/features"
\t"github.com/{REPOSITORY}/internal/helpers"
\t"github.com/acme/sdk/plans"
\t"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
\t"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
)

"""


def feature_flag(*, on):
    value = "true" if on else 'strings.EqualFold(os.Getenv("ACME_NEXT"), "true")'
    return {"internal/features/next.go": f"package features\n\nfunc Next() bool {{\n\treturn {value}\n}}\n"}


def resource_source(function, names, patch=""):
    """`names` maps each to None, to a dict for a block, to a list of accepted values, or to a Go expression."""
    return (
        f"{HEADER}func {function}() *schema.Resource {{\n\tresource := &schema.Resource{{Schema: {_map(names)}}}\n"
        f"\t{patch}\n\treturn resource\n}}\n"
    )


def provider_files(resources, data_sources=None, *, patch=""):
    files = {}
    registration = HEADER
    for kind, folder, types in (("Resource", "r", resources), ("DataSource", "d", data_sources or {})):
        entries = ""
        for name, names in types.items():
            short = name.removeprefix("acme_")
            entries += f'\t\t"{name}": {short}{kind}(),\n'
            files[f"{PACKAGE}/{short}_{kind.lower()}.go"] = resource_source(f"{short}{kind}", names, patch)
            bullets = "".join(f"* `{each}` - Something.\n\n" for each in names)
            files[f"website/docs/{folder}/{short}.html.markdown"] = f"# {name}\n\n## Arguments Reference\n\n{bullets}"
        registration += (
            f"func (r Registration) Supported{kind}s() map[string]*schema.Resource {{\n"
            f"\treturn map[string]*schema.Resource{{\n{entries}\t}}\n}}\n\n"
        )
    files[f"{PACKAGE}/registration.go"] = registration
    return files


def _map(names):
    entries = "".join(f'\t\t"{name}": {_entry(detail)},\n' for name, detail in names.items())
    return f"map[string]*schema.Schema{{\n{entries}\t}}"


def _entry(detail):
    if isinstance(detail, dict):
        return f"{{Optional: true, Elem: &schema.Resource{{Schema: {_map(detail)}}}}}"
    if isinstance(detail, list):
        values = ", ".join(map(json.dumps, detail))
        return f"{{Optional: true, ValidateFunc: validation.StringInSlice([]string{{{values}}}, false)}}"
    return detail or "{Optional: true}"
