"""Prints an address for each route of the server. Run as a process of its own, since it loads Label Studio."""

import os
import re
import sys

import django
from django.urls import Resolver404, URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize
from label_studio.server import LS_PATH

OURS = "qads.annotate.web.urls"


def expressions(patterns, prefix=""):
    for pattern in patterns:
        expression = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from expressions(pattern.url_patterns, expression)
        else:
            yield expression


def address(expression):
    template, names = normalize(expression)[0]
    for value in "1", "json", "auth", "base.css", "00000000-0000-0000-0000-000000000001":
        if re.search(expression, path := template % dict.fromkeys(names, value)):
            return f"/{path}"
    return f"/{template % dict.fromkeys(names, '1')}"


if __name__ == "__main__":
    sys.path.insert(0, LS_PATH)
    os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
    django.setup()
    for found in dict.fromkeys(map(address, expressions(get_resolver(OURS).url_patterns))):
        try:
            resolve(found, OURS)
        except Resolver404:
            sys.exit(f"no address was found for the route of {found}")
        print("route", found)
