"""Takes a text recogniser's characters out of its configuration, one to a line."""

import yaml


def convert(data: bytes) -> bytes:
    characters = yaml.safe_load(data)["PostProcess"]["character_dict"]
    return "".join(f"{character}\n" for character in characters).encode()
