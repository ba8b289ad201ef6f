"""Prints an address for each route of the server. Run as a process of its own, since it loads Label Studio."""

import os
import re
import sys
from itertools import product

import django
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize
from label_studio.server import LS_PATH

SAMPLES = "1", "json", ".json", "auth", "users", "base.css", "00000000-0000-0000-0000-000000000001"


def expressions(patterns, prefix=""):
    for pattern in patterns:
        expression = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from expressions(pattern.url_patterns, expression)
        else:
            yield expression


def address(expression):
    template, names = normalize(expression)[0]
    for values in product(SAMPLES, repeat=len(names)):
        if re.search(expression, path := template % dict(zip(names, values))):
            return f"/{path}"
    sys.exit(f"no sample fits the route {expression}")


if __name__ == "__main__":
    sys.path.insert(0, LS_PATH)
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    django.setup()
    for found in dict.fromkeys(map(address, expressions(get_resolver("qads.annotate.web.urls").url_patterns))):
        print("route", found)
