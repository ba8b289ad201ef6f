"""The server's process: Label Studio with our routes and our access rules, served by Waitress.

Run by `serve` as `python -m qads.annotate.web.wsgi HOST PORT roles|stock`.
"""

import sys

_THREADS = 8


def main(host: str, port: str, mode: str) -> None:
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.db import connection
    from label_studio.server import main as label_studio

    # `init` migrates the database and makes the owner. Label Studio's settings cannot be imported by a settings
    # module of ours, so they are changed once it has loaded them.
    sys.argv = ["label-studio", "init", "--enable-legacy-api-token"]
    label_studio()
    settings.INTERNAL_PORT = port
    settings.QADS_ROLES = mode == "roles"
    settings.ROOT_URLCONF = "qads.annotate.web.urls"
    # Without the CORS middleware, no other site's script can read an answer.
    kept = [name for name in settings.MIDDLEWARE if not name.startswith("corsheaders.")]
    settings.MIDDLEWARE = [*kept, "qads.annotate.web.access.AccessMiddleware"]
    if connection.vendor == "sqlite":
        # By default SQLite fails a write at once while someone else is saving. Label Studio then runs the whole
        # request again, though part of it is stored, which doubles a project or its tasks.
        connection.settings_dict["OPTIONS"].update(transaction_mode="IMMEDIATE", timeout=60)

    from qads.annotate.web.roles import introduce_roles

    introduce_roles()
    connection.close()
    limits = {"threads": _THREADS, "connection_limit": 400, "max_request_body_size": settings.TASKS_MAX_FILE_SIZE}
    waitress.serve(get_wsgi_application(), host=host, port=int(port), **limits)


if __name__ == "__main__":
    main(*sys.argv[1:])
