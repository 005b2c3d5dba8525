"""Built-in profiles: what a provider's source does not show. To add one, add `profiles/<name>.yml`."""

from importlib.resources import files

import msgspec
from msgspec import Struct, field

from rules.provider.settings import Settings


class Profile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    aliases: tuple[str, ...] = ()
    file_prefix: str = ""
    label_names: tuple[str, ...] = ()  # for when there is no source to read them from
    common_attributes: tuple[str, ...] = ()
    common_words: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)


def profile_of(name: str) -> Profile:
    for entry in files("rules.provider").joinpath("profiles").iterdir():
        if entry.name == f"{name}.yml":
            return msgspec.yaml.decode(entry.read_bytes(), type=Profile)
    return Profile()
