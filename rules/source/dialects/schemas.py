"""How SDKv2, the plugin framework and providers' own layers on them write a schema."""

# The fields that hold a block's attributes by name.
CHILDREN = ("Schema", "SchemaFunc", "Attributes", "Blocks")
# The fields that hold what a list, set or map is made of.
ELEMENTS = ("Elem", "NestedObject")
VALIDATORS = ("ValidateFunc", "ValidateDiagFunc", "Validators")
DESCRIPTIONS = ("Description", "MarkdownDescription")
DEPRECATIONS = ("Deprecated", "DeprecationMessage")

# A framework resource fills in the response that this method is given last.
SCHEMA_METHOD = "Schema"
# Methods that return the attributes by name: azurerm's typed resources have these.
ATTRIBUTE_METHODS = ("Arguments", "Attributes")
# In azurerm and its kin, files with this in their path list a package's resources, some under feature flags.
REGISTRATION_FILE = "/registration"
TYPE_LISTS = ("Resources", "DataSources")  # the methods there that list the typed ones
# A resource that has one of these can be imported: the first is SDKv2's field, the others are methods.
IMPORTERS = ("Importer", "ImportState", "IDValidationFunc")

# Terraform's name for each type, by SDKv2's constant or the framework's struct.
TYPES = {
    **dict.fromkeys(("TypeString", "StringAttribute"), "string"),
    **dict.fromkeys(("TypeBool", "BoolAttribute"), "bool"),
    **dict.fromkeys(("TypeInt", "Int32Attribute", "Int64Attribute"), "number"),
    **dict.fromkeys(("TypeFloat", "Float32Attribute", "Float64Attribute", "NumberAttribute"), "number"),
    **dict.fromkeys(("TypeList", "ListAttribute", "ListNestedAttribute", "ListNestedBlock"), "list"),
    **dict.fromkeys(("TypeSet", "SetAttribute", "SetNestedAttribute", "SetNestedBlock"), "set"),
    **dict.fromkeys(("TypeMap", "MapAttribute", "MapNestedAttribute"), "map"),
    **dict.fromkeys(("ObjectAttribute", "SingleNestedAttribute", "SingleNestedBlock"), "object"),
    "DynamicAttribute": "dynamic",
}
# A framework attribute with one of these fields may hold objects, whose names its Go type gives.
OBJECT_TYPES = ("AttributeTypes", "ElementType")
# The same for tfplugindocs, by the first word in parentheses after an attribute's name.
DOCUMENTED_TYPES = {
    "String": "string",
    "Boolean": "bool",
    "Number": "number",
    "List": "list",
    "Set": "set",
    "Map": "map",
    "Dynamic": "dynamic",
}

# What each validation function does. They go by name alone, since providers wrap the SDKs' in their own.
VALIDATION = {
    "StringInSlice": "in list",
    "IntInSlice": "in list",
    "OneOf": "one of",
    "OneOfCaseInsensitive": "one of, in any case",
    "StringMatch": "matches",
    "RegexMatches": "matches",
    "Any": "any",
    "All": "all",
    "ToDiagFunc": "all",
    "ValueStringsAre": "all",
    "StringIsNotEmpty": "not empty",
    "NoZeroValues": "not empty",
}
# Functions that hand their one argument back, as far as a schema is concerned.
CONVERSIONS = ("string", "int", "int64", "pointer.To", "pointer.From", "regexp.MustCompile", "strings.TrimSpace")

# Terraform's or the SDK's own, so no schema declares them.
IMPLICIT = ("id", "timeouts", "ignore_changes")
# Written into any sketch of a resource from habit. The last two are Azure's.
HABITUAL = ("name", "tags", "resource_group_name", "location")
