"""What reporters and commenters write. Braces are filled in for each issue."""

BUG_TITLES = (
    "`{resource}` - `{argument}` is ignored on update",
    "{resource}: changing {argument} forces replacement",
    "Perpetual diff on `{argument}` in {resource}",
    "Cannot create {resource} when {argument} and {other} are both set",
    "{resource} fails to import",
    "Error when removing `{argument}` from {resource}",
    "{words} is not read back after apply",
    "Timeout while deleting {resource}",
    "{resource} resets {other} when {argument} changes",
    "Unable to set {words} since upgrading to {version}",
)
CRASH_TITLES = (
    "Provider crashes on {resource}",
    "Plugin did not respond when applying {resource}",
    "`{resource}` panics when `{argument}` is empty",
    "Crash during plan with {version}",
)
REQUEST_TITLES = (
    "Support for `{argument}` in `{resource}`",
    "{resource}: add {argument}",
    "Support for {words} on {resource}",
    "Allow {words} to be updated in place",
)
QUESTION_TITLES = ("How do I set {words} on {resource}?", "Question: what does {argument} default to?")

SENTENCES = (
    "We manage {count} of these across several subscriptions.",
    "The first apply works, and every plan after it wants to change `{argument}` again.",
    "Setting it in the portal works, so the API seems to accept it.",
    "As a workaround we added `{other}` to ignore_changes.",
    "It happens about one time in {count}, mostly in our pipeline.",
    "The documentation says: {description}",
    "I would expect that {description}",
    "Removing the resource from state and importing it again makes no difference.",
    "The request in the debug log does not contain {words} at all.",
    "This blocks our move to production, since the resource holds data and cannot be recreated.",
    "The module passes `{argument}` through a dynamic block.",
    "It only shows when {other} is left at its default.",
    "Our policy requires {words}, so for now we set it with a script afterwards.",
    "A second apply a few minutes later succeeds.",
)
HISTORY = "This worked in {earlier} and broke in {version}."

# Each with how often it is seen, against the others.
ERRORS = {
    'Error: creating {title} (Resource Group "{name}"): unexpected status 400 with error: {code}: {description}': 6,
    'Error: updating {title} "{name}": polling after update: Code="{code}" Message="{description}"': 5,
    'Error: retrieving {title} "/subscriptions/{uuid}/resourceGroups/{name}": StatusCode=404 Code="NotFound"': 3,
    "Error: Provider produced inconsistent result after apply\n\nRoot resource was present, but now absent.": 2,
    'Error: waiting for {title} "{name}": context deadline exceeded': 2,
    'Error: Unsupported argument\n\nAn argument named "{later}" is not expected here.': 1,
    'Error: expected {argument} to be one of ["Basic" "Standard"], got {value}': 1,
    '  ~ resource "{resource}" "this" {{\n      ~ {argument} = "{value}" -> null # forces replacement\n    }}': 4,
}
CODE_PARTS = (
    ("Invalid", "Missing", "Conflicting", "Unsupported", "Locked"),
    ("Parameter", "Sku", "Identity", "Subnet", "Operation", "Location", "Quota", "Version"),
)
VALUES = ("Premium", "Enabled", "None", "Isolated", "22", "1.3", "ZoneRedundant")
LOG_LINE = "2024-05-06T11:{minute:02d}:17.204Z [DEBUG] provider: GET /subscriptions/{uuid}/providers: 200 OK"

COMMENTS = (
    "+1",
    "Same here on {version}.",
    "Any update on this? {sentence}",
    "Thanks for the report. Could you share the whole configuration and the debug log?",
    "{sentence} {sentence}",
    "We see something similar with `{other}`. {sentence}",
)
COMMUNITY_NOTE = (
    "* Add a thumbs up to the opening post to show that this matters to you\n"
    "* Comments that only agree notify everyone who follows the issue, so leave them out\n"
    "* Say so in a comment if you would like to work on it"
)
INCONSISTENT_RESULT = (
    "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to {resource}.example, provider "
    'produced an unexpected new value: .{argument}: was null, but now cty.StringVal("{value}").\n\n'
    "This is a bug in the provider, which should be reported in the provider's own issue tracker."
)
