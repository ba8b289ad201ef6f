"""Our routes, in front of Label Studio's. Signing in and up keep their addresses, and get our pages."""

from django.urls import include, path, re_path

from qads.annotate.web import api, pages, sign_in, team

urlpatterns = [
    path("qads/", pages.labelling_page, name="qads-page"),
    path("qads", pages.to_labelling_page),
    re_path(r"^qads/static/(?P<name>[a-z_]+\.(?:js|css|svg))$", pages.static_file),
    path("qads/api/projects", api.projects),
    path("qads/api/projects/<int:number>/guidelines", api.guidelines),
    path("qads/api/projects/<int:number>/next", api.next_task),
    path("qads/api/projects/<int:number>/history", api.history),
    path("qads/api/tasks/<str:ticket>", api.task),
    path("qads/api/tasks/<str:ticket>/hold", api.hold),
    path("qads/api/server", team.server),
    path("qads/api/invitations", team.invitation_tokens),
    path("qads/api/accounts", team.accounts),
    path("qads/api/accounts/<path:email>", team.account),
    # After a 404 Label Studio tries the address again with a slash, and would answer with a page.
    re_path(r"^qads/api/.*/$", api.not_found),
    path("user/login/", sign_in.log_in, name="user-login"),
    path("user/signup/", sign_in.sign_up, name="user-signup"),
    path("heidi-tips/", pages.no_tips),
    path("", include("core.urls")),
]
