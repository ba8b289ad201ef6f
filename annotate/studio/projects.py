"""Which project a name means. Reviews and checks have projects of their own, named after the one that they serve."""

from collections.abc import Sequence

from qads.annotate.form.config import Form, Purpose
from qads.annotate.studio.client import Project
from qads.dataset.readers.label_studio.choices import PAGE_FORM, STOCK_FORM
from qads.schemas.errors import ServiceError, UsageError
from qads.schemas.records import Kind

_DEFAULTS = {"sessions": "qads", "posts": "qads posts"}
_DEFAULT_RATING = "qads ratings"
_COMPANIONS: tuple[Purpose, ...] = "review", "checks"
_DOING = {"labelling": "labelling", "review": "reviewing", "checks": "practice and gold", "rating": "rating"}
_LONGEST = 50


def project_for(projects: Sequence[Project], name: str | None, form: Form) -> Project | str:
    """The project to push to, or the title of the one to make with `form`."""
    title = name.strip() if name is not None else _DEFAULT_RATING if form.purpose == "rating" else _DEFAULTS[form.kind]
    if form.purpose in _COMPANIONS:
        served = [project.title for project in projects if _is(project, form.kind, "labelling")]
        title = served[0] if name is None and len(served) == 1 else title
        named = _named(projects, title)
        takes_the_name = form.purpose == "review" and name is not None and not named
        if not takes_the_name and not (named and named.form and named.form.purpose == form.purpose):
            title = companion_title(title, form.purpose)
    if not 3 <= len(title) <= _LONGEST:
        raise UsageError(f"Label Studio takes a project's name of 3 to 50 characters, and {title} has {len(title)}")
    if not (project := _named(projects, title)):
        return title
    if project.form is None:
        reason = "was not made by qads, or its form was edited"
    elif project.form.version not in (STOCK_FORM, PAGE_FORM):
        reason = f"has form {project.form.version}, which is newer than this qads"
    elif not _is(project, form.kind, form.purpose):
        reason = f"is for {_DOING[project.form.purpose]} {project.form.kind}"
    else:
        return project
    raise ServiceError(f"the project {title} {reason}; name another with --project")


def projects_of(projects: Sequence[Project], name: str | None, kind: Kind | None = None) -> list[Project]:
    """The project to read, followed by that of its reviews if there is one. `kind` narrows the choice of a default."""
    known = ", ".join(sorted(project.title for project in projects))
    if name is None:
        ours = [p for p in projects if p.form and p.form.purpose in ("labelling", "review")]
        ours = [p for p in ours if p.form and p.form.kind == kind] or ours
        titles = {project.title for project in ours}
        titles -= {companion_title(title, "review") for title in titles}
        titles = titles or {project.title for project in projects if project.form and project.form.purpose == "rating"}
        default = _DEFAULTS[kind or "sessions"]
        if not titles:
            raise ServiceError("the server has no project made by qads; push one, or name another with --project")
        if len(titles) > 1 and default not in titles:
            raise UsageError(f"name the project with --project; the server has: {known}")
        name = titles.pop() if len(titles) == 1 else default
    wanted = dict.fromkeys([name.strip(), companion_title(name.strip(), "review")])
    if found := [project for title in wanted if (project := _named(projects, title))]:
        return found
    raise ServiceError(f"the server has no project named {name}; it has: {known or 'none'}")


def rating_project(projects: Sequence[Project], name: str | None) -> Project:
    rated = [project for project in projects if _is(project, "posts", "rating")]
    if name is None and len(rated) == 1:
        return rated[0]
    if project := _named(rated, (name or _DEFAULT_RATING).strip()):
        return project
    if not rated:
        raise ServiceError("the server has no blind rating; start one with `qads annotate push POSTS --compare A,B`")
    raise UsageError(f"name a blind rating with --project; the server has: {', '.join(sorted(p.title for p in rated))}")


def checks_of(projects: Sequence[Project], project: Project) -> Project | None:
    """The project that holds the practice and gold records of this one."""
    if not project.form or project.form.purpose != "labelling":
        return None
    title = companion_title(project.title, "checks")
    return next((other for other in projects if other.title == title and _is(other, project.form.kind, "checks")), None)


def companion_title(title: str, purpose: Purpose) -> str:
    return f"{title[: _LONGEST - len(purpose) - 1]} {purpose}"


def _is(project: Project, kind: Kind, purpose: Purpose) -> bool:
    return project.form is not None and (project.form.kind, project.form.purpose) == (kind, purpose)


def _named(projects: Sequence[Project], title: str) -> Project | None:
    found = [project for project in projects if project.title == title]
    if len(found) > 1:
        raise ServiceError(f"the server has {len(found)} projects named {title}; rename all but one in their settings")
    return found[0] if found else None
