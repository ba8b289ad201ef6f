"""Which project a name means. Reviews have a project of their own, so that annotators are never handed one."""

from collections.abc import Sequence

from qads.annotate.form.config import Form
from qads.annotate.studio.client import Project
from qads.schemas.errors import ServiceError, UsageError
from qads.schemas.records import Kind

_DEFAULTS = {"sessions": "qads", "posts": "qads posts"}
_REVIEW = " review"
_LONGEST = 50


def project_for(projects: Sequence[Project], name: str | None, form: Form) -> Project | str:
    """The project to push to, or the title of the one to make."""
    if name is None and form.review:
        same = [p.title for p in projects if p.form and p.form.kind == form.kind and not p.form.review]
        title = _review_of(same[0] if len(same) == 1 else _DEFAULTS[form.kind])
    else:
        title = _DEFAULTS[form.kind] if name is None else name.strip()
        if form.review and (main := _named(projects, title)) and not (main.form and main.form.review):
            title = _review_of(title)
    if not 3 <= len(title) <= _LONGEST:
        raise UsageError(f"Label Studio takes a project's name of 3 to 50 characters, and {title} has {len(title)}")
    project = _named(projects, title)
    if project and project.form != form:
        if project.form is None:
            reason = "was not made by qads, or its form was edited"
        elif project.form.version != form.version:
            reason = f"has form {project.form.version}, and this qads pushes form {form.version}"
        else:
            reason = f"is for {'reviewing' if project.form.review else 'labelling'} {project.form.kind}"
        raise ServiceError(f"the project {title} {reason}; name another with --project")
    return project or title


def projects_of(projects: Sequence[Project], name: str | None, kind: Kind = "sessions") -> list[Project]:
    """The project to read, followed by that of its reviews if there is one. The default name depends on `kind`."""
    known = ", ".join(sorted(project.title for project in projects))
    if name is None:
        ours = {project.title for project in projects if project.form}
        ours -= {_review_of(title) for title in ours}
        if not ours:
            raise ServiceError("the server has no project made by qads; push one, or name another with --project")
        if len(ours) > 1 and _DEFAULTS[kind] not in ours:
            raise UsageError(f"name the project with --project; the server has: {known}")
        name = ours.pop() if len(ours) == 1 else _DEFAULTS[kind]
    titles = dict.fromkeys([name.strip(), _review_of(name.strip())])
    if found := [project for title in titles if (project := _named(projects, title))]:
        return found
    raise ServiceError(f"the server has no project named {name}; it has: {known or 'none'}")


def _review_of(title: str) -> str:
    return title[: _LONGEST - len(_REVIEW)] + _REVIEW


def _named(projects: Sequence[Project], title: str) -> Project | None:
    found = [project for project in projects if project.title == title]
    if len(found) > 1:
        raise ServiceError(f"the server has {len(found)} projects named {title}; rename all but one in their settings")
    return found[0] if found else None
